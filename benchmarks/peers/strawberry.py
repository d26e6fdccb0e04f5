"""Runs in Strawberry Fields' environment. Its Fock back end takes one row at a time."""

import json
import sys
import time

import strawberryfields as sf
from strawberryfields import ops

GATES = {
    "beamsplitter": ops.BSgate,
    "rotation": ops.Rgate,
    "squeezing": ops.Sgate,
    "displacement": ops.Dgate,
    "kerr": ops.Kgate,
}
question = json.load(sys.stdin)


def forward(row):
    program = sf.Program(len(row))
    with program.context as modes:
        for mode, amplitude in zip(modes, row, strict=True):
            ops.Dgate(amplitude) | mode
        for name, places, values in question["gates"]:
            GATES[name](*values) | tuple(modes[place] for place in places)
    engine = sf.Engine("fock", backend_options={"cutoff_dim": 10})
    return engine.run(program).state.quad_expectation(0)[0]


forward(question["inputs"][0])
start = time.perf_counter()
x = [forward(row) for row in question["inputs"]]
print(json.dumps({"seconds": time.perf_counter() - start, "x": x}))

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import expm

from qverdict.errors import InputError, TooLargeError, TruncationWarning
from qverdict.fock import gates, simulate

CIRCUITS = json.loads((Path(__file__).parents[1] / "reference/fock.json").read_text())["circuits"]
each_circuit = pytest.mark.parametrize("case", CIRCUITS, ids=lambda case: case["id"])


def displace(r, modes=(0,)):
    return {"name": "displacement", "modes": modes, "params": {"r": r, "phi": 0}}


@each_circuit
@pytest.mark.filterwarnings("ignore::qverdict.errors.TruncationWarning")
def test_it_equals_strawberry_fields_at_cutoff_10(case):
    state = simulate(case["gates"], case["n_modes"], 10)
    for name in ("x", "p", "mean_photons", "trace"):
        np.testing.assert_allclose(getattr(state, name), case["cutoff_10"][name], atol=1e-9, rtol=0)


@each_circuit
def test_a_chosen_cutoff_gives_the_converged_values(case):
    state = simulate(case["gates"], case["n_modes"])
    np.testing.assert_allclose(state.x, case["converged"]["x"], atol=1e-6)


def test_large_gates_equal_the_exponential_in_a_far_larger_space():
    a = np.diag(np.sqrt(np.arange(1, 500)), 1)
    for found, generator in (
        (gates.displacement(90, -4.0, 0.0), -4 * (a.T - a)),
        (gates.squeezing(90, 0.6, 0.0), 0.3 * (a @ a - a.T @ a.T)),
    ):
        np.testing.assert_allclose(found.blocks[0], expm(generator)[:90, :90], atol=1e-11)


def test_lost_trace_is_never_silent():
    with pytest.warns(TruncationWarning, match="0.587"):
        simulate([displace(3)], 1, 10)
    assert simulate([displace(3)], 1).x[0] == pytest.approx(6)
    with pytest.raises(TooLargeError):
        simulate([displace(30)], 1)


@pytest.mark.parametrize(
    ("gate", "n_modes", "message"),
    [
        (displace(1), 12, r"10\^12 amplitudes"),
        (displace(1, [2]), 2, "modes 0 to 1"),
        (displace(float("nan")), 1, "finite r and phi"),
        ({"name": "cubic", "modes": [0], "params": {}}, 1, "cannot be 'cubic'"),
        (
            {"name": "beamsplitter", "modes": [1, 1], "params": {"theta": 1, "phi": 0}},
            2,
            "acts on 2",
        ),
    ],
)
def test_mistakes_are_named(gate, n_modes, message):
    with pytest.raises(InputError, match=message):
        simulate([gate], n_modes, 10)

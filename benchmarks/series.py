"""Series: the laser and ECG200, and the reservoir against PennyLane."""

import time
from itertools import combinations

import numpy as np
import pandas as pd
import pennylane as qml
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.measure import agreement, format_seconds, ratio, timed, warm
from qverdict import QuantumReservoir, compare
from qverdict.datasets import read_table
from qverdict.files import data_folder

HERE = {"n_jobs": 1, "timeout": None, "refit": False}
WINDOW, TRAINING_VALUES, VALUES = 10, 1_400, 2_000
ONE_BY_ONE = 20
GATES = {"h": qml.Hadamard, "rx": qml.RX, "rz": qml.RZ, "rzz": qml.IsingZZ}


def laser_windows():
    values = pd.read_csv(data_folder() / "laser.csv")["laser"].to_numpy(float)
    windows = sliding_window_view(values[:VALUES], WINDOW + 1)
    return windows[:, :-1], windows[:, -1]


def scores(title, shown, *arguments, **options):
    start = time.perf_counter()
    summary = compare(*arguments, **options, **HERE).summary
    found = {model.name: model.score for model in summary.models}
    found = {name: found[name] for name in ("reservoir", "esn", "rocket")}
    found["classical side"] = summary.sides["classical"].estimate
    return {
        title: summary.verdict,
        **{name: shown(score) for name, score in found.items()},
        "time, on one core": format_seconds(time.perf_counter() - start),
    }


def laser():
    """Values 1 to 1,400 train and the next 600 test, each predicted from the ten before it."""
    X, y = laser_windows()
    split = np.split(np.arange(len(y)), [TRAINING_VALUES - WINDOW])
    options = {"kind": "series", "cv": [split], "metric": "r2"}
    return scores("Laser, normalised error", lambda r2: f"{1 - r2:.4f}", X, y, **options)


def ecg():
    train, test = (data_folder() / f"ECG200_{part}.txt" for part in ("TRAIN", "TEST"))
    data = read_table(train, kind="series", test=test)
    return scores("ECG200, accuracy", "{:.3f}".format, data, metric="accuracy")


def pennylane_reservoir(reservoir, device):
    """The same gates and read-outs as a QNode. Each input's angle is a multiple of one value."""
    circuit, n = reservoir.circuit_.circuit, reservoir.circuit_.circuit.num_qubits
    steps = []
    for gate in circuit.data:
        inputs = [x for angle in gate.params for x in getattr(angle, "parameters", ())]
        angles = [float(a.bind({inputs[0]: 1}) if inputs else a) for a in gate.params]
        wires = [circuit.find_bit(qubit).index for qubit in gate.qubits]
        steps.append((GATES[gate.name], angles, inputs[0].index if inputs else None, wires))
    places = [*combinations(range(n), 1), *combinations(range(n), 2)]

    @qml.qnode(qml.device(device, wires=n), diff_method=None)
    def node(x):
        for gate, angles, k, wires in steps:
            gate(*(a if k is None else a * x[..., k] for a in angles), wires=wires)
        paulis = qml.X, qml.Y, qml.Z
        return [qml.expval(qml.prod(*map(pauli, wires))) for pauli in paulis for wires in places]

    return node


def against_pennylane():
    X = laser_windows()[0]
    reservoir = QuantumReservoir().fit(X)
    ours, features = warm(lambda: reservoir.transform(X))
    scaled = 0.4 * (np.sqrt(X) - np.sqrt(X).mean()) / np.sqrt(X).std()
    padded = np.pad(scaled, ((0, 0), (reservoir.window - 1, 0)))
    windows = sliding_window_view(padded, reservoir.window, axis=1)[:, -5:]
    windows, expected = windows.reshape(-1, reservoir.window), features.reshape(5 * len(X), -1)
    row = {"Features of the laser's 1,990 rows": format_seconds(ours)}
    batched = pennylane_reservoir(reservoir, "default.qubit")
    seconds, found = timed(lambda: np.transpose(batched(windows)))
    row |= {"PennyLane, batched": ratio(seconds, ours)}
    single = pennylane_reservoir(reservoir, "lightning.qubit")
    seconds, some = warm(lambda: [single(window) for window in windows[:ONE_BY_ONE]])
    agreement(expected[:ONE_BY_ONE], some, 1e-10)
    whole = seconds * len(windows) / ONE_BY_ONE
    row |= {f"Lightning, from {ONE_BY_ONE} windows one by one": ratio(whole, ours)}
    return row | {"largest difference": agreement(expected, found, 1e-10)}


def rows():
    yield against_pennylane()
    yield laser()
    yield ecg()

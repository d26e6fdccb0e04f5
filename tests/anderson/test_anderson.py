import json
from pathlib import Path

import numpy as np
import pytest

from qverdict import phase_diagram
from qverdict.anderson import sample_transmissions, scaling_slope, transmission
from qverdict.datasets import load_builtin
from qverdict.datasets.builtin import anderson_slopes
from qverdict.errors import InputError

CASES = json.loads((Path(__file__).parents[1] / "reference/anderson.json").read_text())["cases"]


def by_greens_function(potential, energy):
    """Fisher and Lee's formula, inverting one slice at a time."""
    chain = np.eye(len(potential[0]), k=1) + np.eye(len(potential[0]), k=-1)
    section = -np.kron(chain, np.eye(len(chain))) - np.kron(np.eye(len(chain)), chain)
    levels, modes = np.linalg.eigh(section)
    half = (energy - levels) / 2 + 0j
    lead = modes * (half - np.sqrt(half - 1) * np.sqrt(half + 1)) @ modes.T
    surface, across = lead, np.eye(len(lead))
    for k, sites in enumerate(potential):
        last = lead * (k == len(potential) - 1)
        surface = np.linalg.inv(np.diag(energy - sites.ravel()) - section - surface - last)
        across = across @ surface
    width = -2 * lead.imag
    return np.trace(width @ across @ width @ across.conj().T).real


@pytest.mark.parametrize("case", CASES, ids=lambda c: f"{c['size']}-{c['energy']}-{c['disorder']}")
def test_it_equals_kwant(case):
    found = transmission(case["potential"], case["energy"], case.get("lead_potential"))
    assert found == pytest.approx(case["transmission"], rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("disorder", "energy"), [(300, 0.3), (60, 2), (3, 2 + 4 * np.cos(np.pi / 7) - 1e-6)]
)
def test_it_stays_accurate_at_strong_disorder_and_at_the_band_edge(disorder, energy, rng):
    potential = disorder * (rng.random((12, 6, 6)) - 0.5)
    expected = by_greens_function(potential, energy)
    assert transmission(potential, energy) == pytest.approx(expected, rel=1e-6, abs=0)


def test_reciprocity_and_the_mirror_of_the_energy(rng):
    potential, lead = rng.uniform(-4, 4, (5, 4, 3)), rng.uniform(-4, 4, (4, 3))
    forward = transmission(potential, 1.3, lead)
    assert transmission(potential[::-1], 1.3, lead) == pytest.approx(forward)
    assert transmission(-potential, -1.3, -lead) == pytest.approx(forward)
    assert transmission(potential, 6.5) == 0


def test_the_error_of_a_slope_is_its_spread_over_ensembles(rng):
    samples = np.exp(rng.normal([[0], [0.3], [0.5]], 0.5, (2_000, 3, 50)))
    slopes, errors = scaling_slope([6, 10, 14], samples)
    assert errors.mean() == pytest.approx(slopes.std(), rel=0.05)


def test_with_clean_leads_the_critical_disorder_is_near_16():
    disorders = [13, 15, 17, 19]
    slopes = phase_diagram([0.25], disorders, (5, 7, 9), 300, n_jobs=1).table["slope"]
    assert 15 < np.polynomial.Polynomial.fit(slopes, disorders, 2)(0) < 18


def test_the_shipped_slopes_are_this_codes():
    shipped = anderson_slopes().set_index(["disorder", "energy"])
    for disorder, energy in ((12, 6.5), (21, 0.0)):
        found = [
            sample_transmissions([energy], disorder, n, range(100), "disordered")[0]
            for n in (6, 10, 14)
        ]
        expected = shipped.loc[(disorder, -energy), ["slope", "error"]].tolist()
        assert scaling_slope([6, 10, 14], np.array(found)) == pytest.approx(expected, rel=1e-5)
    counts = load_builtin("anderson").y.value_counts()
    assert counts[["insulator", "conductor"]].tolist() == pytest.approx([880, 1_207], rel=0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sizes": [6]}, "two different sizes"),
        ({"sizes": [6, 99]}, "limit"),
        ({"leads": "x"}, "leads"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        phase_diagram([0], [1], **settings)

import numpy as np
import pandas as pd

from qverdict.leakage.formula import formula_columns
from qverdict.leakage.geometry import Cells


def test_columns_that_separate_a_wide_table_by_chance_are_no_formula():
    for rng in map(np.random.default_rng, range(10)):
        X, y = pd.DataFrame(rng.normal(size=(100, 500))).add_prefix("x"), np.arange(100) % 2
        X["x3"] += 2 * y
        assert not formula_columns(Cells(X), y, 2)
    assert formula_columns(Cells(X), (X["x1"] > 0).to_numpy(int), 2) == ["x1"]

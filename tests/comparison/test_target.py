import numpy as np
import pandas as pd
import pytest

from qverdict.comparison.target import positive_class, read_target
from qverdict.errors import InputError


def positive_of(common, rare, asked=None):
    codes, classes, _ = read_target(pd.Series([common] * 9 + [rare] * 3), None)
    code, remarks = positive_class(codes, classes, asked)
    return classes[code], bool(remarks)


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        ("ckd", "notckd"),
        ("Demented", "Nondemented"),
        ("acc", "unacc"),
        ("active", "inactive"),
        ("recurrence-events", "no-recurrence-events"),
        ("has tumour", "has no tumour"),
        ("with_mask", "without_mask"),
        ("tested_positive", "tested_negative"),
        ("HER2+", "HER2-"),
        ("disease", "disease-free"),
        (1, -1),
        ("+1", "0"),
        (True, False),
        ("T", "F"),
        ("t", "f"),
    ],
)
def test_the_class_that_the_other_negates_is_positive(positive, negative):
    assert positive_of(positive, negative) == positive_of(negative, positive) == (positive, False)


@pytest.mark.parametrize(
    ("common", "rare"), [("healthy", "unhealthy"), ("north", "south"), ("male", "female"), (1, 2)]
)
def test_otherwise_the_rarer_class_is_a_guess(common, rare):
    assert positive_of(common, rare) == (rare, True)


def test_classes_that_differ_in_case_must_be_named_exactly():
    assert positive_of("AA", "aa", asked="aa") == ("aa", False)
    with pytest.raises(InputError, match="not a class"):
        positive_of("AA", "aa", asked="Aa")


@pytest.mark.parametrize(
    ("rest", "continuous"),
    [
        ([471.15, 520.4, 1093.77], True),
        ([9.99, 24.99] * 10, True),
        ([1200, 5400, 310, 800], True),
        ([0.5, 1, 2] * 10, False),
        ([1, 2, 3], False),
        ([100, 200] * 10, False),
        ([0.3] * 10, False),
    ],
)
def test_amounts_among_zeros_are_a_regression(rest, continuous):
    _, classes, _ = read_target(pd.Series(np.r_[np.zeros(200), rest]), None)
    assert (not classes) == continuous

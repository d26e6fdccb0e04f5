"""Stratified samples and folds of rows, from labels coded 0, 1, 2 and so on."""

from typing import NamedTuple

import numpy as np

TUNING_ROWS = 1_000
"""Hyperparameters are tuned on a stratified sample of about this many training rows."""


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def stratified_sample(
    codes: np.ndarray, size: int, rng: np.random.Generator, fewest: int = 20
) -> np.ndarray:
    """Return the sorted indices of about `size` rows, with up to `fewest` kept of a rare class."""
    if len(codes) <= size:
        return np.arange(len(codes))
    order = rng.permutation(len(codes))
    quotas = np.maximum(np.rint(np.bincount(codes) * size / len(codes)).astype(int), fewest)
    return np.sort(np.concatenate([order[codes[order] == c][:n] for c, n in enumerate(quotas)]))


def evenly_spaced(n_rows: int, size: int) -> np.ndarray:
    """Return the indices of up to `size` rows, at equal steps from the first to the last."""
    return np.linspace(0, n_rows - 1, min(n_rows, size)).astype(int)


def stratified_folds(codes: np.ndarray, n_folds: int, rng: np.random.Generator) -> list[Fold]:
    """Return shuffled, stratified folds. A class may have fewer rows than `n_folds`."""
    order = rng.permutation(len(codes))
    # Classes are taken in order of first appearance, so that renaming them changes nothing.
    _, first_row, position = np.unique(codes, return_index=True, return_inverse=True)
    order = order[np.argsort(first_row[position][order], kind="stable")]
    fold_of = np.empty(len(codes), dtype=int)
    fold_of[order] = np.arange(len(codes)) % n_folds
    return _folds(fold_of)


def grouped_folds(
    codes: np.ndarray, groups: np.ndarray, n_folds: int, rng: np.random.Generator
) -> list[Fold]:
    """Return stratified folds that keep each group whole.

    Each group goes to the fold that has the fewest rows of the group's rarest class.
    `StratifiedGroupKFold` does much the same, but takes seconds on many thousands of groups.
    """
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))[codes]
    members = np.split(rarity[np.argsort(groups)], np.cumsum(sizes)[:-1])
    rarest = np.full(len(sizes), rarity.max())
    np.minimum.at(rarest, groups, rarity)
    loads = [[0] * n_folds for _ in range(rarity.max() + 1)]
    totals = [0] * n_folds
    fold_of = np.empty(len(sizes), dtype=int)
    # Large groups are placed first, for even folds. The order is jittered, so that repeats differ.
    for group in np.lexsort([-sizes * rng.uniform(0.5, 1.5, len(sizes)), rarest]):
        *_, fold = min(zip(loads[rarest[group]], totals, range(n_folds), strict=True))
        fold_of[group] = fold
        totals[fold] += int(sizes[group])
        for code in members[group].tolist():
            loads[code][fold] += 1
    return [fold for fold in _folds(fold_of[groups]) if len(fold.train)]


def _folds(fold_of: np.ndarray) -> list[Fold]:
    return [
        Fold(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in np.unique(fold_of)
    ]


def quantile_strata(values: np.ndarray) -> np.ndarray:
    """Return each value's quantile bin, of up to ten, for stratifying a continuous target."""
    ranks = np.argsort(np.argsort(values, kind="stable"))
    return ranks * int(np.clip(len(values) // 10, 1, 10)) // len(values)

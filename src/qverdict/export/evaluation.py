"""The scores of an exported rule, and of a logistic regression baseline, on labelled rows."""

from typing import Any

import numpy as np

from qverdict.errors import InputError
from qverdict.metrics import METRICS
from qverdict.metrics.labels import confusion
from qverdict.models.predictor import TablePredictor
from qverdict.phrases import listed
from qverdict.training.training_set import row_hashes


def from_card(model: Any, card: dict[str, Any]) -> dict[str, Any] | None:
    """Return the held-out results stored in a model's card, or None if there are none.

    Logistic regression's results are included only if the comparison kept that model.
    """
    if not (tables := card.get("held_out")):
        return None
    names = {"rule": model.name, "logistic": "logistic" if "logistic" in card else None}
    scores = card.get("scores") or {model.name: [card["score"]] if "score" in card else []}
    return {
        "method": card["held_out_by"],
        "held_out": True,
        **{role: tables.get(name) for role, name in names.items()},
        "metric": card.get("metric"),
        "scores": {role: scores.get(name) or None for role, name in names.items()},
    }


def on_rows(model: Any, classes: list, X: Any, y: Any) -> dict[str, Any]:
    """Return the confusion matrices of the rule and of logistic regression on `X` and `y`.

    The rule's training rows are left out, unless there are no other rows.
    """
    rule, rows, rival = model, X, None
    if isinstance(model, TablePredictor):
        matched, rival = model.matched(X), model.card.get("logistic")
        rule, rows = model.model[-1], model.model[:-1].transform(matched)
    rows = np.asarray(rows, dtype=float)
    codes = {str(label): k for k, label in enumerate(classes)}
    if unknown := sorted(set(map(str, y)) - codes.keys()):
        raise InputError(
            f"The held-out rows have classes that the model was not trained on: {listed(unknown)}. "
            "Remove those rows, or write their labels as in the training table."
        )
    truth, guesses = (np.array([codes[str(v)] for v in labels]) for labels in (y, model.predict(X)))
    logits = rows @ rule.baseline_[:, :-1].T + rule.baseline_[:, -1]
    baseline = trained_classes(model)[logits.argmax(axis=1)]
    answers = {"rule": guesses, "logistic": rival.predict(matched) if rival else baseline}
    method, held_out, kept = _rows_to_score(rule.row_hashes_, row_hashes(rows, truth))
    return {
        "method": method,
        "held_out": held_out,
        **{
            role: confusion(truth[kept], each[kept], len(classes)) for role, each in answers.items()
        },
        "metric": None,
        "scores": dict.fromkeys(answers),
    }


def trained_classes(model: Any) -> np.ndarray:
    """Return the positions, among a model's classes, of the classes that its training rows had."""
    if isinstance(model, TablePredictor):
        return model.model.classes_.astype(int)
    return np.arange(len(model.classes_))


def figures(evaluation: dict[str, Any], role: str) -> list[str]:
    """Return the scores of "rule" or "logistic" in words: the main metric, then accuracy."""
    counts = np.array(evaluation[role])
    if score := evaluation["scores"][role]:
        interval = " (95% interval {1:.3f} to {2:.3f})".format(*score) if score[1:] else ""
        headline = f"{METRICS[evaluation['metric']].title} {score[0]:.3f}{interval}"
    else:
        sizes = counts.sum(axis=1)
        recalls = counts.diagonal()[sizes > 0] / sizes[sizes > 0]
        headline = f"balanced accuracy {recalls.mean():.3f}"
    right, total = counts.trace(), counts.sum()
    return [
        headline,
        f"In this table, {right:,} of {total:,} rows are right ({right / total:.1%}).",
    ]


def _rows_to_score(
    trained: np.ndarray | None, given: np.ndarray
) -> tuple[str, bool | None, np.ndarray]:
    """Return a note on the rows to score, whether they are held out, and a mask of those rows."""
    opening = f"The export was given {len(given):,} labelled rows."
    every = np.ones(len(given), bool)
    if trained is None:
        doubt = "The model's file is too old to show whether they are training rows."
        return f"{opening} {doubt}", None, every
    if (seen := np.isin(given, trained)).all():
        caveat = "All of them are training rows, so expect lower scores on new rows."
        return f"{opening} {caveat}", False, every
    if not seen.any():
        return f"{opening} None of them is a training row.", True, every
    left_out = f"The scores leave out the {seen.sum():,} of them that equal a training row."
    return f"{opening} {left_out}", True, ~seen

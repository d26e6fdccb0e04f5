"""The scores of an exported rule, and of a logistic regression baseline, on labelled rows."""

from typing import Any

import numpy as np

from qverdict.errors import InputError
from qverdict.metrics import METRICS
from qverdict.metrics.labels import confusion
from qverdict.models.predictor import TablePredictor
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
        raise InputError(f"The held-out rows have classes that the model lacks: {unknown[:5]}.")
    truth, guesses = (np.array([codes[str(v)] for v in labels]) for labels in (y, model.predict(X)))
    logits = rows @ rule.baseline_[:, :-1].T + rule.baseline_[:, -1]
    answers = {
        "rule": guesses,
        "logistic": rival.predict(matched) if rival else logits.argmax(axis=1),
    }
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


def figures(evaluation: dict[str, Any], role: str) -> list[str]:
    """Return the scores of "rule" or "logistic" as phrases: the main metric, then accuracy."""
    counts = np.array(evaluation[role])
    if score := evaluation["scores"][role]:
        interval = " (95% interval {1:.3f} to {2:.3f})".format(*score) if score[1:] else ""
        headline = f"{METRICS[evaluation['metric']].title} {score[0]:.3f}{interval}"
    else:
        sizes = counts.sum(axis=1)
        recalls = counts.diagonal()[sizes > 0] / sizes[sizes > 0]
        headline = f"balanced accuracy {recalls.mean():.3f}"
    right, total = counts.trace(), counts.sum()
    return [headline, f"plain accuracy {right / total:.1%} ({right:,} of {total:,})"]


def _rows_to_score(
    trained: np.ndarray | None, given: np.ndarray
) -> tuple[str, bool | None, np.ndarray]:
    """Return a note on the rows to score, whether they are held out, and a mask of those rows."""
    opening = f"Of the {len(given):,} rows that were given at export"
    every = np.ones(len(given), bool)
    if trained is None:
        return f"{opening}, this model's file cannot say which it was fitted to.", None, every
    if (seen := np.isin(given, trained)).all():
        return f"{opening}, all are training rows. On new rows, expect less.", False, every
    if not seen.any():
        return f"{opening}, none is a training row.", True, every
    return f"{opening}, {seen.sum():,} equal a training row, and are left out.", True, ~seen

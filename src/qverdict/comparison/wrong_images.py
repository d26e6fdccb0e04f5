"""Pick a few held-out images that each side got wrong, and keep small copies for the report."""

from base64 import b64encode

import numpy as np
import pandas as pd

from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.verdict import SIDES
from qverdict.datasets.pixels import block_means, channels_last
from qverdict.records.comparison import WrongImage
from qverdict.records.trial import first_pass

_SHOWN, _SIDE = 6, 32


def wrong_images(board: Scoreboard) -> dict[str, list[WrongImage]]:
    """Return one image of each kind of mistake in turn, or in a regression the largest errors."""
    form = board.problem.kind.form
    if form is None or form.kind != "images":
        return {}
    found: dict[str, list[WrongImage]] = {}
    for side in filter(board.side, SIDES):
        held_out = np.hstack(
            [[o.rows, o.truth, o.predictions] for o in first_pass(board.side(side))]
        )
        wrong = pd.DataFrame(held_out.T, columns=["row", "truth", "guess"]).query("truth != guess")
        if board.problem.classes:
            alike = wrong.groupby(["truth", "guess"])["row"]
            order = np.lexsort((-alike.transform("size"), alike.cumcount()))
        else:
            order = np.argsort(-abs(wrong["truth"] - wrong["guess"]).to_numpy())
        found[side] = []
        for row, truth, guess in wrong.to_numpy()[order[:_SHOWN]].tolist():
            small = _thumbnail(form.transform(board.problem.X.iloc[[int(row)]]), *form.extent)
            pixels = b64encode(small.tobytes()).decode()
            found[side].append(WrongImage(int(row), truth, guess, list(small.shape), pixels))
    return found


def _thumbnail(images: np.ndarray, low: float, high: float) -> np.ndarray:
    small = block_means(channels_last(images).astype(float), _SIDE)[0]
    small = small[..., :3] if small.shape[2] >= 3 else small[..., :1]
    return (255 * (small - low) / (high - low or 1)).clip(0, 255).round().astype(np.uint8)

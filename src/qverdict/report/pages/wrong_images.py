"""The section of a comparison's page that shows images that each side got wrong."""

from base64 import b64decode

import numpy as np

from qverdict.records.comparison import ComparisonSummary, WrongImage
from qverdict.report.parts import Chart, Gallery, Section


def wrong_images_section(summary: ComparisonSummary) -> Section:
    text, charts = [], []
    for side, images in summary.wrong_images.items():
        if not images:
            text.append(f"The {side} side got every held-out image right.")
            continue
        pictures = [np.frombuffer(b64decode(i.pixels), np.uint8).reshape(i.shape) for i in images]
        gallery = Gallery(pictures, [_caption(image, summary) for image in images])
        what = "commonest mistakes" if summary.classes else "largest errors"
        charts.append(Chart(f"wrong-{side}", f"The {side} side's {what}", [gallery], wide=True))
    if charts:
        text.insert(0, "These images were held out. An index is a position in the data, from 0.")
    return Section("Images that each side got wrong", text, charts=charts)


def _caption(image: WrongImage, summary: ComparisonSummary) -> str:
    truth, guess = (
        summary.classes[int(value)] if summary.classes else f"{value:.4g}"
        for value in (image.truth, image.prediction)
    )
    return f"index {image.row}\ntrue: {truth}\npredicted: {guess}"

"""The metrics that a comparison can use. They take arrays, and return numbers."""

from qverdict.metrics import labels, log_loss, ranking, regression
from qverdict.metrics.metric import Metric, Predictions, Response, Scorer

__all__ = ["METRICS", "TWO_CLASS_METRICS", "Metric", "Predictions", "Response", "Scorer"]

METRICS = {
    metric.name: metric
    for metric in (
        labels.BALANCED_ACCURACY,
        labels.ACCURACY,
        labels.F1,
        labels.F1_MACRO,
        labels.RECALL,
        labels.MCC,
        ranking.ROC_AUC,
        ranking.AVERAGE_PRECISION,
        log_loss.LOG_LOSS,
        regression.R2,
        regression.MAE,
        regression.RMSE,
    )
}
"""The metrics by name. The first metric of each task is that task's default."""

TWO_CLASS_METRICS = (
    ranking.ROC_AUC,
    ranking.AVERAGE_PRECISION,
    labels.MCC,
    labels.SENSITIVITY,
    labels.SPECIFICITY,
)
"""The metrics that are reported along with the chosen one whenever there are two classes."""

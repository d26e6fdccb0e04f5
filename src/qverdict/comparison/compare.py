"""`compare`, whose signature declares its options for the command and for study files too.

The command reads that signature for ``--help``, so the library is imported only by the call.
"""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from qverdict.limits import MAX_COLUMNS, MAX_STATE_COPIES
from qverdict.options import Option, checked, take_options

if TYPE_CHECKING:
    from qverdict.comparison.lineup import Models
    from qverdict.comparison.run import Backends
    from qverdict.execution.runner import Progress
    from qverdict.results.result import Comparison


def compare(
    X: Any,
    y: Any = None,
    models: "Models" = None,
    *,
    kind: str | None = None,
    groups: Any = None,
    group_pattern: Annotated[
        str | None,
        Option("The part of that value that counts, such as '^[^_]+'.", "REGEX", study="data"),
    ] = None,
    split_copies: Annotated[
        bool, Option("Split copies, near-copies and SMOTE rows like any others.", study="data")
    ] = False,
    keep: Sequence[str] = (),
    task: Annotated[
        str | None, Option("classification, regression or anomaly.", "KIND", study="data")
    ] = None,
    metric: Annotated[
        str | None,
        Option(
            "balanced_accuracy (default), accuracy, f1, f1_macro, recall, mcc, roc_auc, "
            "average_precision or log_loss. For a continuous target: r2 (default), mae or "
            "rmse.",
            "NAME",
            study="protocol",
        ),
    ] = None,
    positive: Annotated[
        Any, Option("Of two classes, the one that is looked for.", "LABEL", study="data")
    ] = None,
    state_copies: Annotated[
        int | None,
        Option(
            "For quantum states: the copies of each that the classical side measures.",
            "N",
            study="data",
            between=(1, MAX_STATE_COPIES),
            shown_default="10000",
        ),
    ] = None,
    preprocess: Any = None,
    select: Annotated[
        int | None,
        Option(
            "Keep the K best columns, chosen anew on the training rows of each fold.",
            "K",
            study="protocol",
            between=(1, MAX_COLUMNS),
        ),
    ] = None,
    cv: Any = None,
    time: Any = None,
    folds: Annotated[
        int,
        Option(
            "Cross-validation folds, or stretches of time.", "N", study="protocol", between=(2, 100)
        ),
    ] = 5,
    repeats: Annotated[
        int | None,
        Option(
            "Repeats of the cross-validation: 2 or 3 as needed, or 1 for a large table.",
            "N",
            study="protocol",
            between=(1, 100),
        ),
    ] = None,
    margin: Annotated[
        float | None,
        Option(
            "The largest difference that is a tie: 0.02, less for an R² near 1, or 2% of an MAE "
            "or RMSE.",
            "SCORE",
            study="protocol",
        ),
    ] = None,
    sizes: Annotated[
        Any,
        Option("Also give a verdict at each of these training sizes.", "N,N", study="protocol"),
    ] = None,
    positive_control: Annotated[
        bool,
        Option("Also test whether a planted quantum win would be found.", study="protocol"),
    ] = False,
    backend: "Backends" = None,
    random_state: Annotated[
        int | None, Option("Seeds everything that is random.", "N", panel=None, flag="--seed")
    ] = 0,
    refit: bool = True,
    n_jobs: Annotated[
        int | None,
        Option("Worker processes.", "N", panel=None, flag="--jobs", shown_default="one per core"),
    ] = None,
    timeout: Annotated[
        float | None,
        Option("Time for one model on one fold.", "SECONDS", study="protocol", above=0),
    ] = 600,
    out: str | os.PathLike | None = None,
    progress: "Callable[[Progress], None] | None" = None,
) -> "Comparison":
    """Find out whether a quantum model predicts `y` from `X` better than a classical one.

    Every model is tuned inside the same splits. On each, each side sends the model, or the
    weighted average of models, that did best on the training rows. The verdict compares their test
    scores.

    Parameters
    ----------
    X : DataFrame or array of shape (n_rows, n_features), or Dataset
        May have gaps and text columns. Identifiers and constant columns are left out. A `Dataset`,
        from `read_table` or `load_builtin`, brings its own target and groups. See `kind` for
        images, series and quantum states.
    y : array of shape (n_rows,)
        Labels of any type, or a continuous target. A Series is aligned with `X` by its index, or
        refused if that is ambiguous. So are `groups` and `time`.
    models : list, optional
        Built-in names, "default" and "all"; scikit-learn estimators and `Contender` objects;
        PyTorch modules; `Precomputed` results from elsewhere; or
        circuits, in any form that `QuantumKernel` takes, which run as a kernel or, if they have
        weights, as a variational model. Name yours by (name, model) pairs. Your model is treated
        like a built-in one: its side, class weights, seed, back end and search follow from it, and
        what you fixed stays fixed. A `Pipeline` is given `X` as it is, with its index. Any other
        estimator is also tried on filled, encoded and scaled columns.
    kind : "table", "images", "series" or "states", optional
        What one row of `X` is. Images have the shape (n_rows, height, width), with a last axis for
        any colours. Series have (n_rows, n_steps) or (n_rows, n_channels, n_steps). States are
        rows of amplitudes, or a list of Qiskit circuits or statevectors. By default the kind
        follows from `X` where its shape or type settles it.
    groups : str, array of shape (n_rows,) or False, optional
        Rows of one group, such as one patient's, stay on one side of every split. Give the groups
        or their column. By default a repeated identifier is taken, and near-copies and alike
        neighbours are kept together; False stops all of that.
    group_pattern : str, optional
        A regular expression for the part of each of `groups` that counts, such as "^[^_]+".
    split_copies : bool, default False
        Let copies and near-copies of a row fall on both sides of a split, and use rows that were
        interpolated from others, as by SMOTE.
    keep : list of str
        Columns to use although they look like identifiers, or restate or determine the target.
        Their wild cells, such as a typed 999, are also left as they are.
    task : "classification", "regression" or "anomaly", optional
        By default, a target of more than 20 different numbers is continuous. So is one that is
        mostly zero, with fractional amounts. With "anomaly", the models are outlier detectors,
        which train on the normal rows alone; `positive` names the anomalies, and the metric is
        "roc_auc" or "average_precision".
    metric : str, optional
        For classes: "balanced_accuracy" (the default), "accuracy", "f1_macro", "mcc", "roc_auc",
        "average_precision" or "log_loss"; for two classes also "f1" and "recall". For a continuous
        target: "r2" (the default), "mae" or "rmse". Models are tuned for the metric, except that
        balanced accuracy stands in for recall, which a constant answer would win.
    positive : label, optional
        Of two classes, the one that is looked for. By default 1, true or yes; or the class that the
        other negates, as notckd negates ckd; or else the rarer.
    state_copies : int, optional
        For quantum states, the number of copies of each state that the classical side measures.
        By default 10,000.
    preprocess : transformer or sampler, or a list or Pipeline of them, optional
        Steps that every model's rows go through, such as ``SelectKBest(k=8)`` or ``SMOTE()``. They
        are fitted anew on the training rows of each outer and inner fold. They get the filled and
        encoded table as an array, and classes as the numbers 0, 1, 2 and so on. With a
        `ColumnTransformer` among them, they get `X` as you gave it.
    select : int, optional
        Keep this many columns, by their F statistic on those same training rows.
    cv : int, scikit-learn splitter or list of (train, test) pairs, optional
        The outer splits, in place of `folds` and `repeats`. One pair is a fixed test set.
    time : str, array of shape (n_rows,) or False, optional
        Dates or numbers, or the column that has them. Models are then tested on later rows than
        they were trained on, in `folds` stretches. By default that is done if `X` has dates, and
        rows depend on their neighbours. Without dates, such rows are tested in contiguous blocks.
        False stops both.
    folds : int, default 5
        The folds of the default outer splits, which are repeated stratified cross-validation.
    repeats : int, optional
        The repeats of that cross-validation. By default there are 2, and a third if it could change
        the verdict. Past 2,000 rows there is no third, and past 5,000 no second. Under a balanced
        metric, a class of under 100 rows keeps both up to 20,000 rows.
    margin : float, optional
        The sides are equivalent if the whole interval of their difference lies within this. By
        default 0.02; for "mae" and "rmse", 2% of the classical side's error. For "r2" it is smaller
        if one side's RMSE could otherwise be 10% larger.
    sizes : list of int, optional
        Also compare the sides after training on so many rows, with the same test rows. The
        verdicts are in ``summary.by_size``, and are corrected for the number of sizes.
    positive_control : bool, default False
        Also run the comparison on labels that are planted to favour a quantum kernel. The result
        is in ``summary.positive_control``, and has no part in the verdict.
    backend : Backend, str or a list of them, optional
        Where qubit models run that have none of their own. The first gives the verdict, and any
        others are shown beside it. With `IBM`, models are tuned on a simulator, and only each
        fold's choice is sent.
    random_state : int or None, default 0
        Seeds the folds and the models. None draws a seed, which the result records.
    refit : bool, default True
        Refit each side's best model, and diagnose the quantum kernel. A fixed test set stays out.
    n_jobs : int, optional
        Worker processes; by default one per core. With 1 and ``timeout=None``, none is started.
    timeout : float or None, default 600
        Seconds that one model may take on one fold before it is stopped and left out.
    out : path, optional
        A folder for the trials, the summary, the report and the models. Running again resumes.
    progress : callable, optional
        Called with the counts of trials (done, total, resumed) whenever one finishes. By default a
        notebook shows a progress bar, and a script shows nothing.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from qverdict import compare
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = compare(X, y, ["qsvm", "logistic"], metric="roc_auc", cv=3, n_jobs=1)
    >>> result.best("quantum").predict_proba(X).shape
    (569, 2)
    """
    arguments = checked(OPTIONS, locals())
    from qverdict.comparison.run import run_comparison

    return run_comparison(arguments, OPTIONS)


OPTIONS = take_options(compare)

"""Recompute three papers, and set each published figure beside ours."""

import os
from collections.abc import Callable

from qverdict.errors import check_choice
from qverdict.execution.folder import Job
from qverdict.execution.keys import content_key
from qverdict.execution.origins import versions
from qverdict.execution.runner import Execution, Progress
from qverdict.files import as_json
from qverdict.records.others import ReproductionSummary
from qverdict.records.summary import as_document
from qverdict.report.pages.shared import paragraph
from qverdict.report.parts import Exhibits
from qverdict.reproduce import classifiers, ls_qsvm, networks
from qverdict.reproduce.agreement import agreement_sentences
from qverdict.results.result import Result, publish

__all__ = ["reproduce"]

_PAPERS = {"classifiers": classifiers.run, "networks": networks.run, "ls-qsvm": ls_qsvm.run}


def reproduce(
    paper: str,
    *,
    fair: bool = True,
    out: str | os.PathLike | None = None,
    n_jobs: int | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Recompute a paper, and set each of its published figures beside ours.

    Parameters
    ----------
    paper : "classifiers", "networks" or "ls-qsvm"
        The paper: McRae and Hilke's classifiers, Kairon and Bhattacharyya's neural networks, or
        Peterson's least-squares QSVM.
    fair : bool, default True
        Whether to run the paper's data under qverdict's own protocol too, with scaling, tuning
        and held-out rows. With False, only the paper's own settings run.
    out : path-like, optional
        A folder for the report, the tables and every trial. An interrupted run resumes from this
        folder. By default nothing is written.
    n_jobs : int, optional
        The number of worker processes. By default every core is used.
    progress : callable, optional
        A function that is called with the counts of trials (done, total, resumed) whenever one
        finishes.

    Returns
    -------
    Result
        Its `sentence` says how many figures agree. ``to_dict()["cells"]`` has each figure, with
        an "agreement" of "same digits", "within sampling error" or "differs".

    Examples
    --------
    >>> from qverdict.reproduce import reproduce
    >>> reproduce("ls-qsvm", out="peterson").to_dict()["cells"]  # doctest: +SKIP
    """
    check_choice("paper", paper, _PAPERS)
    with Execution(out, n_jobs, None, progress).start(Job(f"paper {paper}")) as runner:
        found = _PAPERS[paper](runner, fair)
        exhibits = as_document(Exhibits(found.sections, found.glance))
        key = content_key(as_json(exhibits, one_line=True))
        if not runner.store.has(key):
            runner.store.add(key, exhibits)
        summary = ReproductionSummary(
            paper=found.paper,
            sentence=paragraph(agreement_sentences(found.cells), found.sentence),
            cells=found.cells,
            skipped=found.skipped,
            notes=[*found.notes, *(f"Skipped {why}" for why in found.skipped)],
            **found.extra,  # type: ignore[arg-type]
            methods=found.methods,
            versions=versions(),
            exhibits=key,
        )
        return publish(runner.store, summary, Result)

"""The three papers, recomputed, beside their published figures."""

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
from qverdict.report.parts import Exhibits
from qverdict.reproduce import classifiers, ls_qsvm, networks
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
    paper : {"classifiers", "networks", "ls-qsvm"}
    fair : bool, default True
        Also run the fair protocol, and not only the published settings.
    out, n_jobs, progress
        As for `compare`.

    Returns
    -------
    Result
        Its ``to_dict()`` has the cells.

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
            sentence=found.sentence,
            cells=found.cells,
            skipped=found.skipped,
            notes=[*found.notes, *(f"Skipped {why}" for why in found.skipped)],
            **found.extra,  # type: ignore[arg-type]
            methods=found.methods,
            versions=versions(),
            exhibits=key,
        )
        return publish(runner.store, summary, Result)

"""What a run returns, and what a results folder opens as. Nothing here fits a model."""

import io
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd
from pydantic import ValidationError

from qverdict.errors import InputError, check_choice
from qverdict.execution.store import Store, open_store
from qverdict.metrics import METRICS
from qverdict.records.comparison import ComparisonSummary
from qverdict.records.forecast import ForecastSummary, StoredSeries
from qverdict.records.stored import read_summary
from qverdict.records.summary import Summary, as_document, parse
from qverdict.records.trial import Outcome, ensemble_name
from qverdict.report import exports
from qverdict.report.pages import build_page
from qverdict.report.parts import Page, Table
from qverdict.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from qverdict.models.predictor import TablePredictor


class Result:
    """Any run's result. It prints as text, and shows as a page in a notebook.

    Attributes
    ----------
    sentence : str
        The finding, in words.
    notes : list of str
        What else to know before quoting it.
    table : DataFrame
        The first table of `tables`.
    tables : dict of DataFrame
    encodings : DataFrame
        The circuits that an encoding search tried, best first.
    figures : dict of matplotlib Figure
    folder : Path or None
        The folder that holds the result.
    summary : record
        What `to_dict` holds, as attributes.

    Examples
    --------
    >>> from qverdict import Result, run_study
    >>> result = run_study(data=["iris"], models=["qsvm", "knn"], protocol={"repeats": 1})
    >>> isinstance(result, Result), result.table["data"].tolist()
    (True, ['iris'])
    >>> "toprule" in result.to_latex("scores")
    True
    """

    def __init__(self, store: Store, from_disk: bool = False) -> None:
        self._store, self._from_disk = store, from_disk
        with self._checked():
            self.summary: Any = read_summary(self.to_dict())

    @property
    def folder(self) -> Path | None:
        return self._store.folder

    @property
    def sentence(self) -> str:
        return self.summary.sentence

    @property
    def notes(self) -> list[str]:
        return list(self.summary.notes)

    @cached_property
    def page(self) -> Page:
        """The report's content."""
        with self._checked():
            return build_page(self.summary, self._store.records)

    @contextmanager
    def _checked(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError) as error:
            if not self._from_disk:
                raise
            fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            if isinstance(error, ValidationError):
                first = error.errors()[0]
                fault = f"at {'.'.join(map(str, first['loc']))}, {first['msg'].lower()}"
            raise InputError(
                f"The results in {self._store.folder} are incomplete or damaged: {fault}. Run the "
                "command that made them again."
            ) from error

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: _frame(table) for name, table in self.page.tables.items()}

    @property
    def table(self) -> pd.DataFrame:
        return _frame(self._named(None))

    @property
    def encodings(self) -> pd.DataFrame:
        if "encodings" not in self.page.tables:
            raise InputError(
                "No encoding search finished in this run. Add 'searched-qsvm' to the models, or "
                "'searched-qsvr' for a continuous target."
            )
        return _frame(self.page.tables["encodings"])

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        from qverdict.report.drawing import draw

        with self._checked():
            return {name: draw(chart) for name, chart in self.page.charts.items()}

    def to_dict(self) -> dict[str, Any]:
        """Return the document that ``--json`` prints and summary.json holds."""
        return dict(self._store.summary or {})

    def to_html(self) -> str:
        """Return the report as one self-contained page."""
        from qverdict.report.html import render

        with self._checked():
            return render(self.page)

    def to_csv(self, table: str | None = None) -> str:
        """Return one of `tables` as CSV text, by default the first."""
        return exports.to_csv(_frame(self._named(table)))

    def to_latex(self, table: str | None = None) -> str:
        """Return one of `tables` as LaTeX for the booktabs package, by default the first."""
        found = self._named(table)
        return exports.to_latex(found, exports.caption_of(found, self.page, self.summary))

    def __repr__(self) -> str:
        from qverdict.report.terminal import as_text

        # The command prints these notes while it reads the table.
        data = [n for n in getattr(self.summary, "data_notes", ()) if n not in self.summary.notes]
        with self._checked():
            asides = {**self.page.asides, "The data:": data} if data else self.page.asides
            return as_text(replace(self.page, asides=asides))

    def _repr_html_(self) -> str:
        from qverdict.report.html import render_fragment

        with self._checked():
            return render_fragment(self.page)

    def _named(self, name: str | None) -> Table:
        tables = self.page.tables
        check_choice("table", name := name or next(iter(tables), ""), tables)
        return tables[name]

    def _files(self) -> dict[str, bytes]:
        """Return the files that are written beside the summary, by name."""
        from qverdict.report.html import render_circuit

        files = {"report.html": self.to_html()}
        for name in self.page.tables:
            files |= {f"tables/{name}.csv": self.to_csv(name)}
            files |= {f"tables/{name}.tex": self.to_latex(name)}
        for name, circuit in self.page.circuits.items():
            files[f"circuits/{name}.svg"] = str(render_circuit(circuit))
        return {name: text.encode(errors="replace") for name, text in files.items()}


class _Judged(Result):
    @property
    def verdict(self) -> str:
        """One of quantum_better, classical_better, equivalent and inconclusive."""
        return self.summary.verdict

    @property
    def difference(self) -> Interval | None:
        """The quantum side's lead with its 95% interval, or None if a side has no result."""
        return self.summary.difference


class Comparison(_Judged):
    """What `compare` found: a `Result` with a `verdict`, a `difference`, and the best models.

    Examples
    --------
    >>> from qverdict import Comparison, compare
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> result = compare(X, y, models=["qsvm", "logistic"], repeats=1)
    >>> isinstance(result, Comparison), result.fold_scores.shape
    (True, (5, 2))
    >>> result.best("quantum").predict(X[::50])
    array([0, 1, 2])
    """

    summary: ComparisonSummary
    refits: Mapping[str, Callable[[], "TablePredictor"]] = MappingProxyType({})
    """For each side whose best model no file can hold, the function that fits that model."""

    @property
    def fold_scores(self) -> pd.DataFrame:
        """A row for each split, a column for each finished model."""
        places = [range(self.summary.repeats), range(self.summary.folds)]
        scores = {m.name: m.fold_scores for m in self.summary.models if not m.failure}
        index = pd.MultiIndex.from_product(places, names=["repeat", "fold"])
        with self._checked():
            return pd.DataFrame(scores, index, dtype=float)

    @property
    def settings(self) -> pd.DataFrame:
        """A row for each model and split, with its scaling and a column for each parameter."""
        sign = METRICS[self.summary.metric].sign
        return pd.DataFrame(
            {"model": name, "repeat": o.repeat, "fold": o.fold, "inner_score": sign * c.score}
            | {"scaling": c.scaling, "per_feature": c.per_feature, **c.params}
            for name in self.summary.trials
            for o in self.outcomes(name)
            for c in [o.chosen]
        )

    @property
    def diagnostics(self) -> Mapping[str, Any] | None:
        """The measures and sentences of `diagnose`, for the best quantum kernel."""
        return as_document(self.summary.diagnostics)

    def outcomes(self, model: str) -> list[Outcome]:
        """Return a model's trials: test rows, predictions, scores and every setting tried."""
        check_choice("model", model, self.summary.trials)
        with self._checked():
            return [parse(Outcome, self._store.records[k]) for k in self.summary.trials[model]]

    def best(
        self, side: str, trusted: Collection[str] = (), *, ensemble: bool = True
    ) -> "TablePredictor":
        """Return the best "quantum" or "classical" model, with `predict` and `predict_proba`.

        That is the side's ensemble if the side sent one on most splits, and otherwise, or with
        ``ensemble=False``, its best single model. The name of an encoding search, such as
        "searched-qsvm", gives the winner of that search.
        The model was fitted to all rows except a fixed test set. `trusted` is as for `load`.
        A model that no file can hold, such as a PyTorch network, is fitted again by this call.
        """
        from qverdict.persistence.model_file import read_model
        from qverdict.report.wording.remarks import sentence_of

        check_choice("side", side, dict.fromkeys(["quantum", "classical", *self.summary.saved]))
        if ensemble and ensemble_name(side) in {*self.summary.saved, *self.refits}:
            side = ensemble_name(side)
        if side in self.refits:
            with suppress(Exception):  # The fit itself was at fault, and its remark says why.
                return self.refits[side]()
        name = self.summary.saved.get(side)
        with self._checked():
            intact = name is not None and self._store.has_files(self.summary.finals[side])
        if name is None or not intact:
            for remark in self.summary.findings.remarks if self.summary.findings else ():
                if remark.kind == "not saved" and side in remark.names:
                    raise InputError(sentence_of(remark))
            raise InputError(
                f"This comparison has no saved {side} model. One is saved with refit=True if the "
                "side has a result, and a later run in the same folder may replace its file."
            )
        # Without a folder, the bytes never left this process.
        allowed = trusted if self._store.folder else None
        return read_model(io.BytesIO(self._store.read(name) or b""), name, allowed)


class Forecast(_Judged):
    """What `forecast` found: a `Result` with a `verdict`, a `difference` and the `forecast`.

    Examples
    --------
    >>> from qverdict import Forecast, forecast
    >>> import pandas as pd
    >>> sales = pd.DataFrame({"north": range(20, 80), "south": [k**2 for k in range(60)]})
    >>> result = forecast(sales, "all", horizon=2, models=["naive", "drift"])
    >>> isinstance(result, Forecast), result.series["north"].summary.best
    (True, 'drift')
    """

    summary: ForecastSummary

    @property
    def forecast(self) -> pd.DataFrame:
        """A row for each date or position: the best model's forecast and its interval.

        Every model's forecast follows. With many series, that is in each one's own result.
        """
        return self._with_dates(self.tables["forecast"], "date")

    @cached_property
    def series(self) -> dict[str, "Forecast"]:
        """Each series' own result by name, if there were many. Otherwise this is empty."""
        document, found = self.to_dict(), {}
        for each in document.get("by_series", ()):
            store = Store()
            store.records = self._store.records
            store.set_summary(each["summary"])
            found[each["name"]] = Forecast(store, self._from_disk)
        return found

    @property
    def backtest(self) -> pd.DataFrame:
        """A row for each model, origin and step: what was forecast, and what came.

        `scored` is False at the first origins, which only serve to choose each side's model.
        """
        if self.series:
            tables = {name: each.backtest for name, each in self.series.items()}
            return pd.concat(tables, names=["series"]).reset_index(0).reset_index(drop=True)
        with self._checked():
            series = parse(StoredSeries, self._store.records[self.summary.series])
            times, values = series.dates, series.values
            first = self.summary.unscored_origins
            rows = [
                (name, times[origin], step, guess, values[origin + step], k >= first)
                for name, keys in self.summary.trials.items()
                for k, record in enumerate(map(self._store.records.__getitem__, keys[:-1]))
                for origin in [record["origin"]]
                for step, guess in enumerate(record["forecast"], start=1)
            ]
            columns = ["model", "origin", "step", "forecast", "actual", "scored"]
            return self._with_dates(pd.DataFrame(rows, columns=columns), "origin")

    def _with_dates(self, table: pd.DataFrame, column: str) -> pd.DataFrame:
        if not self.summary.dated:
            return table
        return table.assign(**{column: pd.to_datetime(table[column], format="ISO8601")})

    def _files(self) -> dict[str, bytes]:
        from qverdict.report.drawing import as_image

        files = super()._files()
        if "forecast" in self.page.tables:
            files["forecast.csv"] = self.to_csv("forecast").encode(errors="replace")
        if "forecast" in self.page.charts:
            files["forecast.png"] = as_image(self.page.charts["forecast"], "png")
        return files


def _frame(table: Table) -> pd.DataFrame:
    frame = pd.DataFrame(table.rows)
    return frame.astype(dict.fromkeys(frame.columns[frame.isna().all()], float))


R = TypeVar("R", bound=Result)


def publish(store: Store, summary: Summary, kind: type[R]) -> R:
    """Write the report, the tables and the summary."""
    store.set_summary(as_document(summary))
    result = kind(store)
    if store.folder is not None:
        store.write(result._files(), whole_report=True)
        store.write_summary()
    return result


def load_results(folder: str | os.PathLike) -> Result:
    """Open a results folder, as the object that its run returned.

    Parameters
    ----------
    folder : path-like
        The `out` of a run, in this release or an earlier one.

    Returns
    -------
    Result
        A `Comparison` or a `Forecast` where the run was one.

    Examples
    --------
    >>> from qverdict import compare, load_results
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> first = compare(X, y, models=["qsvm", "knn"], repeats=1, out="results")
    >>> load_results("results").sentence == first.sentence
    True
    """
    try:
        store = Store(Path(folder).expanduser())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    if store.summary is None:
        raise InputError(
            f"{folder} holds no summary.json. Name a results folder; if a run was interrupted, "
            "run it again to finish."
        )
    kind = {"comparison": Comparison, "forecast": Forecast}.get(store.summary["kind"], Result)
    return kind(store, from_disk=True)


def rebuild_report(folder: str | os.PathLike) -> None:
    load_results(folder)  # before a lock is put into what may be no results folder
    with open_store(folder) as store:
        result = load_results(folder)
        with result._checked():
            files = result._files()
        store.write(files, whole_report=True)

"""The default comparison on public tables, as one study. It writes the atlas's table and plot."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from benchmarks.atlas_tables import entries
from qverdict import run_study
from qverdict.comparison.driver import run_plans, start_runner
from qverdict.execution.runner import Execution
from qverdict.study.run import design_of

DOCS = Path(__file__).parents[1] / "docs"
_FOLDER = "qverdict-results/atlas"
_TICKS = (-0.5, -0.2, -0.05, -0.02, 0, 0.02, 0.05, 0.2)
_STYLES = {
    "quantum_better": ("#2166ac", "D", "quantum better"),
    "classical_better": ("#d95f02", "o", "classical better"),
    "equivalent": ("#1b7837", "s", "equivalent"),
    "inconclusive": ("#888888", "x", "inconclusive"),
}


def row_of(summary, credit):
    """Return a table's own result, with no correction for the number of tables."""
    row = {"table": summary.data, "rows": summary.n_rows, "features": summary.n_features}
    row |= {"metric": summary.metric, "split": summary.split.short, "verdict": summary.verdict}
    row |= {side: score.estimate for side, score in summary.sides.items()}
    for name, lead in (("lead", summary.difference), ("entanglement", summary.over_control)):
        ends = (lead.estimate, lead.low, lead.high) if lead else [np.nan] * 3
        row |= dict(zip((name, f"{name}_low", f"{name}_high"), ends, strict=True))
    return row | {"credit": credit}


def measure():
    data, credits = zip(*entries(), strict=True)
    keys = {"name": "atlas", "data": list(data)}
    run_study(out=_FOLDER, **keys)
    # The study's summary has corrected intervals only. Its stored trials give each table's own.
    design = design_of(None, **keys)
    with start_runner(Execution(_FOLDER), design.plans, design.job) as runner:
        judged = run_plans(design.plans, runner).values()
    return pd.DataFrame(map(row_of, (each.summary for each in judged), credits))


def median_interval(values):
    """Return the median, and its distribution-free 95% interval."""
    return np.median(values), *stats.quantile_test(values).confidence_interval()


def findings(table):
    """Return the figures that the atlas's page quotes."""
    found = {verdict: f"{(table['verdict'] == verdict).sum()}" for verdict in _STYLES}
    found["Entanglement helps"] = f"{(table['entanglement_low'] > 0).sum()}"
    found["Entanglement harms"] = f"{(table['entanglement_high'] < 0).sum()}"
    found["Entanglement surely below 0.02"] = f"{(table['entanglement_high'] < 0.02).sum()}"
    found["Lead surely below 0.02"] = f"{(table['lead_high'] < 0.02).sum()}"
    decisive = table["verdict"] != "inconclusive"
    found["Decisive"] = f"{decisive.sum()}"
    found["Share decisive"] = f"{decisive.mean():.0%}"
    found["Median lead"] = "{:+.4f} (95% interval {:+.4f} to {:+.4f})".format(
        *median_interval(table["lead"])
    )
    for metric, leads in table.groupby("metric")["lead"]:
        found[f"Median lead in {metric}"] = f"{leads.median():+.4f}"
    for size in ("rows", "features"):
        trend = stats.spearmanr(table[size], table["lead"])
        found[f"Trend with {size}"] = f"{trend.statistic:+.2f} (p = {trend.pvalue:.2g})"
    return found


def plot(table):
    table, figure = table.sort_values("lead", ignore_index=True), Figure((10, 10), layout="tight")
    axes = figure.subplot_mosaic([["each", "rows"], ["each", "features"]], width_ratios=[1.2, 1])
    label = "Quantum side's lead in balanced accuracy or R²"
    for verdict, (colour, marker, name) in _STYLES.items():
        part, style = table[table["verdict"] == verdict], {"color": colour, "marker": marker}
        reach = [part["lead"] - part["lead_low"], part["lead_high"] - part["lead"]]
        name = f"{name} ({len(part)})"
        axes["each"].errorbar(part["lead"], part.index, xerr=reach, ls="", label=name, **style)
        for size in ("rows", "features"):
            axes[size].scatter(part[size], part["lead"], **style)
    axes["each"].set(xlabel=f"{label},\nwith its 95% interval", ylim=(-1, len(table)))
    axes["each"].set_xscale("asinh", linear_width=0.03)
    axes["each"].set_xticks(_TICKS, map(str, _TICKS), fontsize=7)
    axes["each"].set_yticks(table.index, table["table"], fontsize=8)
    axes["each"].axvline(0, color="black", linewidth=0.8)
    axes["each"].legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize=8)
    for size in ("rows", "features"):
        axes[size].set(xscale="log", xlabel=f"Number of {size}", ylabel="Quantum side's lead")
        axes[size].set_yscale("asinh", linear_width=0.03)
        axes[size].set_yticks(_TICKS[1:-2], map(str, _TICKS[1:-2]))
        axes[size].xaxis.set_major_formatter("{x:,.0f}")
        axes[size].axhline(0, color="black", linewidth=0.8)
    return figure


def publish(table):
    table.to_csv(DOCS / "atlas.csv", index=False, float_format="%.4g")
    table = pd.read_csv(DOCS / "atlas.csv")
    plot(table).savefig(DOCS / "atlas.png", dpi=90)
    return findings(table)


if __name__ == "__main__":
    for name, value in publish(measure()).items():
        print(f"{name}: {value}")

from pathlib import Path

import pandas as pd

from benchmarks.atlas import findings

ROOT = Path(__file__).parents[1]


def test_the_pages_quote_the_stored_results():
    table = pd.read_csv(ROOT / "docs/atlas.csv")
    page, readme = (
        " ".join((ROOT / name).read_text("utf-8").split())
        for name in ("docs/atlas.md", "README.md")
    )
    found = findings(table)
    for verdict in ("quantum_better", "classical_better", "equivalent", "inconclusive"):
        assert f"| `{verdict}` | {found[verdict]} |" in page
    for name in ("Median lead", "Trend with rows", "Trend with features"):
        assert found[name] in page
    assert f"On {found['Lead surely below 0.02']} tables" in page
    assert f"{found['Decisive']} verdicts ({found['Share decisive']}) are decisive" in page
    assert f"{found['Median lead in balanced_accuracy']} for the classifications" in page
    assert f"{found['Median lead in r2']} for the regressions" in page
    assert f"ruled out on {found['Entanglement surely below 0.02']} of them" in page
    assert f"On {table['entanglement'].count()} tables" in page
    assert found["Entanglement helps"] == found["Entanglement harms"] == "0"
    assert f"on {len(table)} public tables" in readme
    assert found["Median lead"] in readme
    assert f"won on {found['classical_better']}, and {found['equivalent']} were ties" in readme
    assert table["credit"].notna().all()

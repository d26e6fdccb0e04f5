"""`predict` gives one row for each input row, so that its answers can be pasted back."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import qverdict as q

ROWS = pd.DataFrame({"x": [None, 1, None, 9, 2], "note": [None, "a\n\nb", None, "c", "d"]})


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_blank_row_gets_an_empty_answer(run, name):
    q.save(LogisticRegression().fit(pd.DataFrame({"x": [0, 10]}), [0, 1]), "m.qv")
    ROWS.to_excel(name, index=False) if name == "t.xlsx" else ROWS.to_csv(name, index=False)
    assert run(f"predict m.qv {name}")[1] == "row,prediction\n1,\n2,0\n3,\n4,1\n5,0\n"


def test_empty_lines_that_end_a_file_are_not_rows(run):
    q.save(LogisticRegression().fit(pd.DataFrame({"x": [0, 10]}), [0, 1]), "m.qv")
    Path("t.csv").write_text("x,z\n1,2\n\n9,3\n,\n\n\n")
    assert run("predict m.qv t.csv")[1] == "row,prediction\n1,0\n2,\n3,1\n4,\n"

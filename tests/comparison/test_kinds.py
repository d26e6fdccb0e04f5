"""What images, series and states have in common on their way in."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import qverdict
from qverdict.datasets.sources import source_table
from qverdict.errors import InputError
from qverdict.models.apply import predict_table

compare = partial(qverdict.compare, models=["knn"], kind="series", cv=2, n_jobs=1, timeout=None)
Y = np.arange(60) // 30 + 1
NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 12))).add_prefix("t")
RAMPS = NOISE / 9 + np.outer(2 * Y - 3, np.linspace(-1, 1, 12))


@pytest.mark.parametrize(("name", "place"), [("record", 0), ("beat", 12), ("id", 0)])
def test_a_column_that_counts_the_rows_is_no_step(name, place):
    frame = NOISE.copy()
    frame.insert(place, name, np.arange(60))
    summary = compare(frame, Y, refit=False).summary
    assert summary.sample_shape == [12]
    assert summary.models[0].score < 0.7
    assert f"'{name}'" in " ".join(summary.data_notes)


def test_named_columns_are_matched_by_name():
    model = compare(RAMPS, Y).best("classical")
    for rows in (RAMPS.iloc[:, ::-1], RAMPS.to_numpy(), RAMPS.assign(note="a")):
        assert (model.predict(rows) == Y).all()
    with pytest.raises(InputError, match="needs the columns 't3'"):
        model.predict(RAMPS.rename(columns={"t3": "other"}))


def test_a_file_that_is_one_step_off_is_not_taken_for_one_with_or_without_labels(tmp_path):
    def predicted(*columns):
        np.savetxt(tmp_path / "new.txt", np.column_stack(columns))
        table = source_table(str(tmp_path / "new.txt"), kind="series")
        return predict_table(model, table, ())[0]["prediction"]

    model = compare(RAMPS.to_numpy(), Y).best("classical")
    assert (predicted(RAMPS) == Y).all()
    assert (predicted(Y, RAMPS) == Y).all()
    with pytest.raises(InputError, match="these have 13"):
        predicted(RAMPS, NOISE["t0"])
    with pytest.raises(InputError, match="these have 11 beside the label"):
        predicted(Y, RAMPS.iloc[:, 1:])


def test_steps_on_columns_are_refused_beside_a_model_of_whole_samples():
    with pytest.raises(InputError, match="rocket takes whole series"):
        compare(RAMPS, Y, models=["rocket"], select=4)

import numpy as np
import pandas as pd
import pytest

from qverdict.datasets import read_table
from qverdict.errors import InputError

SAMPLES = [f"S{k:02}" for k in range(12)]
TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 5)).round(3), SAMPLES, list("ABCDE"))
LABELS = pd.Series(np.resize(["tumour", "normal", "normal"], 12), SAMPLES, name="status")


def check(data, names=tuple("ABCDE")):
    np.testing.assert_array_equal(data.X, TABLE)
    assert (tuple(data.X), data.y.tolist()) == (names, LABELS.tolist())


@pytest.mark.parametrize("place", [0, 2, 5])
@pytest.mark.parametrize("written", ["csv", "title", "R", "semicolons", "xlsx", "parquet"])
def test_a_transposed_file_is_read_as_the_plain_one(place, written, tmp_path):
    whole, path = TABLE.copy(), tmp_path / "genes.csv"
    if written == "semicolons":
        whole = whole.astype(str).replace(r"\.", ",", regex=True)
    whole.insert(place, "status", LABELS)
    turned = whole.T.rename_axis("gene")
    if written == "xlsx":
        turned.to_excel(path := tmp_path / "genes.xlsx")
    elif written == "parquet":
        turned.astype(str).reset_index().to_parquet(path := tmp_path / "genes.parquet")
    else:
        separator, corner = ";" if written == "semicolons" else ",", written != "R"
        text = turned.to_csv(sep=separator, index_label="gene" if corner else False)
        path.write_text(f"Expression matrix\n\n{text}" if written == "title" else text)
    check(read_table(path, "status", transpose=True))


@pytest.mark.parametrize("names", [tuple("ABCDE"), ("7157", "672", "1956", "3845", "5728")])
def test_labels_are_matched_by_name_in_any_order_and_case(names, tmp_path):
    TABLE.set_axis(names, axis=1).T.to_csv(tmp_path / "genes.tsv", sep="\t")
    sheet = (
        LABELS.rename(str.lower).rename_axis("barcode").reset_index().sample(frac=1, random_state=0)
    )
    pd.concat([sheet, sheet[:1], pd.DataFrame([["s99", "normal"]], columns=sheet.columns)]).to_csv(
        tmp_path / "y.csv", index=False
    )
    data = read_table(tmp_path / "genes.tsv", labels=tmp_path / "y.csv", transpose=True)
    check(data, names)
    assert len(data.files) == 2


@pytest.mark.parametrize("labels", [LABELS, (LABELS == "tumour").astype(int)])
def test_a_series_that_pandas_saved_has_its_header(labels, tmp_path):
    TABLE.to_csv(tmp_path / "x.csv")
    labels.to_csv(tmp_path / "y.csv")
    data = read_table(tmp_path / "x.csv", "status", labels=tmp_path / "y.csv")
    assert data.y.tolist() == labels.tolist()


def test_a_sample_sheet_gives_groups_but_no_features(tmp_path):
    TABLE.assign(number=range(100, 112)).to_csv(tmp_path / "x.csv", index=False)
    sheet = pd.DataFrame({"n": range(100, 112), "age": range(12), "donor": np.arange(12) // 2})
    sheet.assign(status=LABELS.to_numpy())[:0:-1].to_csv(tmp_path / "y.csv", index=False)
    data = read_table(tmp_path / "x.csv", "status", labels=tmp_path / "y.csv", group="donor")
    assert (list(data.X), data.y.tolist()) == (list("ABCDE"), LABELS.tolist()[1:])
    assert data.groups.nunique() == 6
    assert "Dropped 1 row with no label" in " ".join(data.notes)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (LABELS.to_frame().reset_index(drop=True).assign(id=range(12)), "never by position"),
        (LABELS.to_frame(), "only one column. Labels are matched by an identifier"),
        (pd.concat([LABELS, LABELS[:1].str.upper() + "?"]).reset_index(), "two different labels"),
    ],
)
def test_labels_that_cannot_be_matched_are_refused(sheet, message, tmp_path):
    TABLE.to_csv(tmp_path / "x.csv")
    sheet.to_csv(tmp_path / "y.csv", index=False)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "x.csv", "status", labels=tmp_path / "y.csv")


def test_saved_row_numbers_do_not_match_the_labels_in_place_of_an_identifier(tmp_path):
    TABLE.reset_index(names="sample").to_csv(tmp_path / "genes.csv")
    LABELS[::-1].rename_axis("name").reset_index().to_csv(tmp_path / "labels.csv")
    check(read_table(tmp_path / "genes.csv", "status", labels=tmp_path / "labels.csv"))

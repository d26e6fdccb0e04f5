import pytest

from qverdict.errors import InputError

TABLE = "Weight,site,Species\n1.5,n,cat\n2.5,s,dog\n0.5,n,cat\n3.5,s,dog\n"


def with_labels(labels):
    return "x,y\n" + "".join(f"{i}.5,{label}\n" for i, label in enumerate(labels))


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["yes", "Yes", " Yes ", "no"], ["Yes", "Yes", "Yes", "no"]),
        (["1", "1.0", "0"], [1, 1, 0]),
        (["1", "1.0", "other"], ["1", "1", "other"]),
        (["TRUE", "False", "true"], ["true", "false", "true"]),
        (["None", "NA", "mild", "-"], ["None", "NA", "mild", "-"]),
        (["0.5", "1.5"], [0.5, 1.5]),
    ],
)
def test_labels(read, written, labels):
    assert repr(read(with_labels(written)).y.tolist()) == repr(labels)


def test_merged_spellings_are_noted(read):
    assert "Merged spellings: 'yes' as 'Yes'." in read(with_labels(["Yes", "yes", "no"])).notes


def test_rows_without_a_label_are_dropped_and_counted(read):
    data = read(with_labels(["1", "", "0", "NA", "?", "1"]))
    assert data.X["x"].to_dict() == {0: 0.5, 1: 2.5, 2: 5.5}
    assert data.y.to_dict() == {0: 1, 1: 0, 2: 1}
    assert "Dropped 3 rows with no label: line 3, 5, 6." in data.notes


def test_a_label_that_marks_gaps_elsewhere_is_not_guessed(read):
    table = "x,y\n1,a\nNA,b\n7,NA\n4,a\n"
    with pytest.raises(InputError, match="'NA' in line 4, which could be a class"):
        read(table)
    assert read(table, missing=["NA"]).y.tolist() == ["a", "b", "a"]
    assert read(table, text=["y"]).y.tolist() == ["a", "b", "NA", "a"]


@pytest.mark.parametrize("target", ["Species", " SPECIES", "3"])
def test_a_column_is_found_by_name_or_position(read, target):
    assert read(TABLE, target).y.name == "Species"


def test_an_obvious_target_is_taken_and_noted(read):
    data = read(TABLE.replace("Species", "Class"), None)
    assert data.y.name == "Class"
    assert "Took 'Class' as the target" in data.notes[1]


def test_groups_and_dropped_columns_are_not_features(read):
    data = read(TABLE, "species", group="site")
    assert (list(data.X), data.groups.tolist()) == (["Weight"], list("nsns"))
    assert list(read(TABLE.replace("2.5", "oops"), "species", drop=["weight"]).X) == ["site"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (TABLE, {"target": None}, "`target`.*'Weight', 'site', 'Species'"),
        ("class,label\n1,2\n3,4\n", {"target": None}, "Name the column of labels"),
        (TABLE, {"target": "specis"}, "Did you mean 'Species'"),
        (TABLE, {"target": "3", "drop": ["9"]}, "`drop` '9' is not a column"),
        (TABLE, {"target": "3", "group": "3"}, "both `target` and `group`"),
        (TABLE.replace(",s,", ",,"), {"target": "3", "group": "site"}, "no value in line 3, 5"),
        ("y,x,y\n1,2,1\n0,5,0\n", {}, "more than one column"),
        ("x,y\n1,\n2,\n", {}, "target 'y' is empty"),
        ("id,y\n1,a\n2,b\n", {}, "No column .* identifiers .*`keep`"),
        ("x,y\n1.5,a\n2,b\n", {"decimal": ";"}, "`decimal`"),
    ],
)
def test_mistakes_in_choosing_columns(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)

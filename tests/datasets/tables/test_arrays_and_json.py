import gzip
import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from qverdict.datasets.tables import array_files
from qverdict.errors import InputError, TooLargeError

X = np.random.default_rng(0).normal(size=(10, 4))
Y = np.arange(10) % 3


def saved(save, *unnamed, **arrays):
    content = io.BytesIO()
    save(content, *unnamed, **arrays)
    return content.getvalue()


def npz(**arrays):
    return saved(np.savez_compressed, **arrays)


def mat(**arrays):
    return saved(savemat, arrays, do_compression=True)


def header_only(shape, dtype="<f8"):
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header)


@pytest.mark.parametrize("write", [npz, mat])
@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X, "y": Y, "seed": 3, "other": X + 1},
        {"arr_0": X, "arr_1": Y[:, None]},
        {"images": X.reshape(10, 2, 2), "labels": np.eye(3)[Y]},
        {"fea": X.T, "gnd": np.eye(3)[Y].T},
        {"x_test": X[7:], "y_test": Y[7:], "Xtrain": X[:7], "trainLabels": Y[:7]},
        {"X_train": X, "y_train": Y, "X_test": X + 1},
    ],
)
def test_the_usual_layouts_give_one_table(read, write, arrays):
    data = read(write(**arrays), None, kind="table")
    np.testing.assert_array_equal(data.X, X)
    assert (list(data.X), data.y.tolist()) == (["x0", "x1", "x2", "x3"], Y.tolist())


def test_one_of_several_sets_keeps_its_split(read):
    rows = np.c_[X, Y]
    content = npz(**{"a/train": rows + 1, "a/test": rows, "b/train": rows[:7], "b/test": rows[7:]})
    with pytest.raises(InputError, match="sheet='a'"):
        read(content, "5")
    data = read(content, "5", sheet="b")
    np.testing.assert_array_equal(data.X, X)
    assert data.test_fold.tolist() == [-1] * 7 + [0] * 3


def test_names_groups_records_and_matlab_types(read):
    data = read(npz(data=X, target=Y, feature_names=list("abcd"), groups=Y * 2), None)
    assert (list(data.X), data.identifiers["group_id"].nunique()) == (list("abcd"), 3)
    records = np.rec.fromarrays([X[:, 0].astype(">f8"), Y.astype("S1")], names="a,y")
    assert read(saved(np.save, records)).X["a"].tolist() == X[:, 0].tolist()
    assert read(gzip.compress(saved(np.save, np.c_[X, Y])), "5").y.tolist() == Y.tolist()
    words = np.array(["ant", "b", "cow"])[Y]
    for species in words, words.astype(object):
        data = read(mat(meas=sparse.csc_array(X), species=species), None)
        np.testing.assert_array_equal(data.X, X)
        assert data.y.tolist() == words.tolist()


def test_named_arrays_settle_a_doubt(read):
    content = mat(a=X, b=Y, c=Y + 1)
    with pytest.raises(InputError, match=r"'a' \(10 x 4\).*sheet='FEATURES,LABELS'"):
        read(content, None)
    assert read(content, None, sheet="a,c").y.tolist() == (Y + 1).tolist()


class Trap:
    def __reduce__(self):
        return pytest.fail, ("The file was unpickled.",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npz(X=X, y=np.array([Trap()] * 10)), "'y' in table.csv holds pickled"),
        (saved(np.save, np.array(Trap())), "pickled|do not make one table"),
        (pickle.dumps(Trap()), "is a pickle"),
        (npz(X=X, y=Y[:7]), "differ in their numbers of rows"),
        (npz(X=X, data=X, y=Y), "several could be"),
        (npz(train=X, test=X[:, :3]), "do not match"),
        (npz(X=X.reshape(10, 2, 2), y=Y), "an image or a series"),
        (mat(a={"X": X, "y": Y}, b={"X": X, "y": Y}), "Choose with sheet='a'"),
        (b'{"a.b": 1, "a": {"b": 2}, "y": 0}', "two values for 'a.b'"),
        (b'{"a": 1, "a": 2, "y": 0}', "two values for 'a'"),
        (b"[[0.5,1],[1.5,0]]", 'orient="records"'),
        (b"[0.5,1]\n[1.5,0]\n", 'orient="records"'),
        (mat(X=X, y=Y)[:200], "damaged"),
        (saved(np.save, X)[:200], "damaged"),
        (b"\x89HDF\r\n\x1a\n" + bytes(99), r"HDF5.*\.h5ad"),
        (b"MATLAB 7.3 MAT-file" + bytes(600), "v7.3.*'-v7'"),
        (b'{"x": {"0": 1, "1": 2}, "y": {"0": 1, "1": 0}}', "lines=True"),
        (b'{"x": 1}\n\n{"x": 2,\n', "Line 3 .* not a JSON object"),
        (b'{"x": 1}\n[2]\n', "Line 2 .* not a JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_one_plain_table_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, None)


@pytest.mark.parametrize(
    "header", [header_only((10**9, 5)), header_only((5, 10**9)), header_only((9, 9), "<U99999999")]
)
def test_a_large_array_is_refused_by_its_header(read, header):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("X.npy", header)
    for content in header, packed.getvalue():
        with pytest.raises(TooLargeError):
            read(content)


def test_a_large_matlab_file_is_refused_before_it_is_unpacked(read, monkeypatch):
    with pytest.raises(TooLargeError, match="rows"):
        read(mat(X=sparse.csc_array((10**8, 9))))
    monkeypatch.setattr(array_files, "MAX_BYTES", 10_000)
    with pytest.raises(TooLargeError, match="MB"):
        read(mat(X=X, y=np.array([np.zeros(999), np.zeros(998)], object)))


def test_json_lines_equal_the_same_table_as_csv(read):
    frame = pd.DataFrame(X.round(4)).add_prefix("f")
    frame = frame.assign(kind=['a "b"', "é"] * 5, on=Y > 0, zip=["02134", "10001"] * 5, y=Y)
    frame.loc[3, ["f0", "kind"]] = None
    data = read(frame.to_json(orient="records", lines=True))
    assert data.X.equals(read(frame.to_csv(index=False)).X)
    assert data.y.tolist() == Y.tolist()
    for indent in 0, 2:
        array = frame.to_json(orient="records", indent=indent)
        assert read(f"```json\n// rows\n{array}\n```").X.equals(data.X)


def test_a_json_array_is_sized_by_its_objects_and_not_by_its_lines(read):
    assert (
        len(read(pd.DataFrame({"x": 0.5 * np.arange(4000), "y": 1}).to_json(orient="records")).y)
        == 4000
    )
    with pytest.raises(TooLargeError, match="rows"):
        read('{"x":1}' * 100_001)


def test_the_fields_of_a_struct_are_arrays(read):
    struct = {"X": X, "y": Y, "feature_names": np.array(list("abcd"), object), "about": {"v": 1}}
    for data in (
        read(mat(data=struct), None),
        read(mat(other={"X": -X, "y": Y}, data=struct), None, sheet="data"),
        read(mat(data=struct), None, sheet="data/X,data/y"),
    ):
        assert data.X.equals(pd.DataFrame(X, columns=list("abcd")))
        assert data.y.tolist() == Y.tolist()


@pytest.mark.parametrize("save", [npz, mat])
def test_vectors_are_columns(read, save):
    columns = dict(zip("xyz", X.T, strict=False))
    data = read(save(**columns, label=Y), None)
    assert data.X.equals(pd.DataFrame(columns))
    assert data.y.tolist() == Y.tolist()
    assert list(read(save(**columns, label=Y), None, sheet="x,z,label").X) == ["x", "z"]


def test_stored_texts_do_not_merge_unseen(read):
    frame = pd.DataFrame({"v": ["1.1", "1.10", "1.2"] * 10, "n": ["1.5", "2.5"] * 15})
    frame = frame.assign(many=["0.50", *(f"{k}.5" for k in range(29))], y=frame.v)
    for content in frame.to_json(orient="records"), frame.to_parquet():
        data = read(content)
        assert data.X.v.tolist() == data.y.tolist() == frame.v.tolist()
        assert data.X.n.dtype == data.X.many.dtype == float
        assert "Read as the same number: '0.50' and '0.5' in 'many'." in data.notes


@pytest.mark.parametrize("codes", [[1, 2, 3], ["1", "2", "3"], [1.0, 2.0, 3.0]])
def test_parquet_keeps_declared_categories(read, codes):
    frame = pd.DataFrame({"k": pd.Categorical([*codes * 3, None]), "x": X[:, 0], "y": Y})
    data = read(frame.to_parquet())
    assert data.X.k.dropna().tolist() == ["1", "2", "3"] * 3
    assert data.X.x.dtype == float


def test_json_lines_are_flattened(read):
    data = read('{"v": [1.5, 2], "m": {"k": 7}, "y": "a"}\n\n{"y": "b", "v": [3, 4]}')
    assert list(data.X) == ["v.0", "v.1", "m.k"]
    np.testing.assert_array_equal(data.X, [[1.5, 2, 7], [3, 4, np.nan]])

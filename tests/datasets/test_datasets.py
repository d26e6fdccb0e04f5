import gc
import hashlib
import re
import threading
import warnings
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from qverdict.datasets import downloads, load_builtin
from qverdict.datasets.covid import county_table
from qverdict.datasets.digits import digits, pixel_ratios
from qverdict.errors import InputError, MissingDataError

CONTENT = b"a,b\n1,2\n"


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A file on a loopback server, and an empty data folder."""
    monkeypatch.setenv("QVERDICT_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "t.csv").write_bytes(CONTENT)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/t.csv"
        yield downloads.Source(
            "t.csv", url, "Some terms.", ("a", "b"), hashlib.sha256(CONTENT).hexdigest()
        )
        server.shutdown()
    with warnings.catch_warnings(action="ignore"):  # pooch leaves a refused response open
        gc.collect()


def test_a_download_states_its_terms_and_happens_once(source, tmp_path, caplog):
    assert source.table().to_numpy().tolist() == [[1, 2]]
    assert "Some terms." in caplog.text
    (tmp_path / "t.csv").unlink()
    assert source.path().read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["checksum", "columns", "absent"])
def test_a_failed_download_keeps_nothing_and_says_what_to_put_where(source, tmp_path, fault):
    broken = {
        "checksum": replace(source, sha256="0" * 64),
        "columns": replace(source, sha256=None, columns=("c",)),
        "absent": replace(source, url=source.url + ".gone"),
    }[fault]
    remedy = f"Fetch {broken.url}, and save it as {tmp_path / 'data/t.csv'}"
    with pytest.raises(MissingDataError, match=re.escape(remedy)):
        broken.path()
    assert list((tmp_path / "data").iterdir()) == []


def test_a_changed_file_is_named_and_left(source):
    source.path().write_text("mine")
    with pytest.raises(InputError, match="another checksum"):
        source.path()


def test_only_sixes_and_nines_are_kept_from_openml(source, monkeypatch):
    images, labels = np.full((30, 784), 200), (np.arange(30) % 10).astype(str).astype(object)
    monkeypatch.setattr(downloads, "fetch_openml", lambda *_, **__: (images, labels))
    assert digits()[1].tolist() == [6, 9] * 3


def test_pixel_ratios():
    image = np.zeros((1, 28, 28))
    image[0, :3, :2], image[0, 0, 20], image[0, 27, 27] = 128, 255, 127
    assert pixel_ratios(image).to_numpy().tolist() == [[6, 7]]


def test_bb84_starts_with_the_published_rows():
    expected = [[0.029056, 0.100830], [0.117241, 0.070801]]
    np.testing.assert_allclose(load_builtin("bb84", rows=2).X, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("pattern", "size"), {"linear": 200, "alternating": 200, "random": 188, "circle": 109}.items()
)
def test_grids(pattern, size):
    assert (load_builtin(f"grid-{pattern}").y == "A").sum() == size


@pytest.mark.needs_data
def test_counties():
    table = county_table()
    assert len(table) == 2_857
    assert 8.2e6 < table.loc[36061, "population"] < 8.5e6
    assert county_table(whole_new_york=False).loc[36061, "population"] < 2e6
    assert (county_table(threshold=1)["status"] == "safe").sum() < (table["status"] == "safe").sum()
    with pytest.raises(InputError, match="covers 2020-01-24 to"):
        county_table("2019-05-08")
    with pytest.raises(InputError, match="no option 'day'"):
        load_builtin("covid-counties", day=3)

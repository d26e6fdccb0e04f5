import pytest

from qverdict.export import exported


@pytest.fixture
def page_of(open_page, tmp_path):
    def page_of(model, held_out=None, **how):
        (tmp_path / "page.html").write_text(exported(model, "html", held_out), "utf-8")
        return open_page(tmp_path / "page.html", **how)

    return page_of

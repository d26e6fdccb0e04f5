import sys

import pytest

from qverdict.cli import main


@pytest.fixture
def run(monkeypatch, capfd, tmp_path):
    """A command's exit status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["qverdict", *line.split()])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, *capfd.readouterr()

    return run

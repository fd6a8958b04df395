import sys

import pytest

from cs_control.cli.main import main


@pytest.fixture
def cs_control(monkeypatch, capsys, tmp_path):
    """Runs the command in `tmp_path`. Returns its status and errors, and leaves its output in `printed`."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["cs-control", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        command.printed, errors = capsys.readouterr()
        return ended.value.code, errors

    monkeypatch.chdir(tmp_path)
    return command

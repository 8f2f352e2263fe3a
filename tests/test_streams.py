"""Closed and full streams, Ctrl-C, and faults in the program itself."""

import os
import subprocess
import sys

import pytest
from projects import write
from support import BIN, tool

from owui_lint.commands import check

SYNC = tool('return ""', keyword="def")

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


def shell(folder, line):
    write(folder, {"a.py": SYNC})
    done = subprocess.run(f"'{BIN}'/{line}", shell=True, cwd=folder, capture_output=True, text=True)
    assert not any(word in done.stderr for word in ("Traceback", "Exception", "internal error")), done.stderr
    return done


@pytest.mark.parametrize("output", [">&-", "> /dev/full"])
@pytest.mark.parametrize(
    "command", ["owui-check", "owui-check --help", "owui-fix --diff", "owui-fix - < a.py"]
)
def test_a_failed_write_exits_with_2(tmp_path, command, output):
    if "full" in output and not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    done = shell(tmp_path, f"{command} {output}")
    assert done.returncode == 2 and "cannot write to standard output" in done.stderr


def test_a_stream_that_is_not_needed_may_be_closed(tmp_path):
    assert shell(tmp_path, "owui-fix <&- >&- 2>&-").returncode == 0
    assert shell(tmp_path, "owui-check --format=json none.py 2>&-").stdout == "[]\n"


@pytest.mark.parametrize("command", ["owui-check -", "owui-fix -", "owui-lsp"])
def test_closed_standard_input(tmp_path, command):
    done = shell(tmp_path, f"{command} <&-")
    assert done.returncode == 2 and "is closed" in done.stderr


def test_a_reader_that_has_left(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([BIN / "owui-check", "--list-rules"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"")


@pytest.mark.parametrize("moment", ["import", "open"])
def test_ctrl_c(tmp_path, moment):
    write(tmp_path, {"a.py": SYNC})
    program = (
        "import signal, sys; from owui_lint.commands import start_check\n"
        "def interrupt(event, details):\n"
        f"    if event == '{moment}' and details[0] in ('flake8', './a.py'):\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sys.addaudithook(interrupt); sys.exit(start_check())"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize("broken", ["owui_lint.settings.lint", "owui_lint.commands.terminal.summary"])
def test_an_internal_error_shows_its_traceback_on_request(tmp_path, monkeypatch, capsys, broken):
    write(tmp_path, {"a.py": SYNC})
    monkeypatch.setattr(broken, lambda *arguments: 1 / 0)
    assert check.main([str(tmp_path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "internal error" in line and "--traceback" in line
    assert check.main([str(tmp_path), "--traceback"]) == 2
    assert "Traceback (most recent call last):\n" in capsys.readouterr().err

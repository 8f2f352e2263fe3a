"""The libcst codemod gives what `owui-fix` gives."""

import os

import pytest
from projects import write
from support import fixed, run, sample, tool

SYNC = tool('return "é"', keyword="def")


@pytest.mark.parametrize("flags", [[], ["--unsafe-fixes"]])
def test_the_codemod_needs_no_formatter(tmp_path, flags):
    changing = {"a.py": sample("messy_tool"), "b.py": "\ufeff" + SYNC.replace("\n", "\r\n")}
    staying = {
        "plain.py": "x  =  1\n",
        "old.py": SYNC,
        ".flake8": "[flake8]\nper-file-ignores = old.py:OWU401\n",
    }
    write(tmp_path, changing | staying)
    command = [
        "-m",
        "libcst.tool",
        "codemod",
        "-x",
        "owui_lint.codemod.FixExtension",
        "--jobs=1",
    ]
    done = run("python", *command, *flags, ".", cwd=tmp_path, env=os.environ | {"PATH": ""})
    assert done.returncode == 0, done.stderr
    expected = {name: fixed(text, unsafe=bool(flags)) for name, text in changing.items()} | staying
    assert {name: (tmp_path / name).read_bytes().decode() for name in expected} == expected

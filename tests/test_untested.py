"""The command that fails CI when a finding or a guard has no test."""

import pytest
from coverage import CoverageData

from owui_lint.maintain.untested import main

MODULE = """\
def check(a):
    if a:
        raise Withheld("first")
    yield Hit(
        a,
    )
    return Fix.withheld("second")
"""


@pytest.mark.parametrize(
    ("executed", "missed"), [([1, 2, 3, 4, 5, 7], []), ([1, 2, 4, 5], [3, 7]), ([1], [3, 4, 7])]
)
def test_each_site_that_did_not_run_is_listed(tmp_path, monkeypatch, capsys, executed, missed):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rule.py").write_text(MODULE)
    CoverageData().add_lines({str(tmp_path.resolve() / "rule.py"): executed})
    assert main(["rule.py"]) == bool(missed)
    *listed, summary = capsys.readouterr().out.splitlines()
    assert [int(line.split(":")[1]) for line in listed] == missed
    assert summary.startswith(f"{3 - len(missed)} of 3")


def test_missing_data_is_an_error(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["--data-file", str(tmp_path / "none")])
    assert "does not exist" in capsys.readouterr().err

"""flake8, owui-check and owui-fix select and suppress the same findings."""

import re

import pytest
from flake8.main.application import Application
from projects import reported, write
from support import code, run, sample, tool

from owui_lint.rules import RULES

NOISY = code('''
    # a comment
    """
    title: 時計
    """{header}
    import time


    class Tools:
        def run(self, größe: int, __user__):{signature}
            """Run.

            Args:
                größe: A size.
            """{docstring}
            return "größe" + str(time.sleep(1)){call}
''')


def noisy(**comments):
    return NOISY.format_map(dict.fromkeys(("header", "signature", "docstring", "call"), "") | comments)


def agreed(folder, *flags, stdin=b""):
    """The codes that all three commands report."""
    lines = [
        line for line in run("flake8", *flags, cwd=folder, stdin=stdin).stdout.splitlines() if " OWU" in line
    ]
    assert run("owui-check", "--format=concise", *flags, cwd=folder, stdin=stdin).stdout.splitlines() == lines
    found = re.findall(r"(?m)^.*?: OWU(\d+) ", "\n".join(lines))
    told = run("owui-fix", "--check", *flags, cwd=folder, stdin=stdin).stderr
    assert set(re.findall(r"OWU(\d+)", told)) == {number for number in found if number < "9"}
    return " ".join(found)


ALL = "101 401 501 301 402"


@pytest.mark.parametrize(
    ("settings", "flags", "expected"),
    [
        ("", "", ALL),
        ("", "--select=OWU", ALL),
        ("", "--ignore=E501", ALL),
        ("", "--select=OWU4", "401 402"),
        ("", "--select=OWU402 --ignore=OWU4", "402"),
        ("", "--extend-select=OWU9", "101 901 401 501 301 402"),
        ("", "--select=OWU,OWU902", ALL),
        ("select = E,W", "", ""),
        ("extend-ignore = OWU1,\n  OWU5", "", "401 301 402"),
        ("extend-ignore = OWU1", "--isolated", ALL),
        ("extend-ignore = OWU1", "--extend-ignore=OWU4", "101 501 301"),
        ("per-file-ignores = my?tools/*.py:OWU4 other.py:OWU1", "", "101 501 301"),
        ("", "--select=sync-tool,OWU1", "101 401"),
        ("", "--extend-select=incomplete-header --extend-ignore=sync-tool", "101 901 501 301 402"),
        ("ignore = sync-tool,\n  blocking-call", "", "101 501 301"),
        ("per-file-ignores = a.py:sync-tool,OWU1 blocking-call other.py:OWU5", "", "501 301"),
        ("exclude = my*", "", ""),
    ],
)
def test_selection(tmp_path, settings, flags, expected):
    (tmp_path / "my tools").mkdir()
    (tmp_path / "my tools/a.py").write_text(noisy(), encoding="utf-8")
    (tmp_path / ".flake8").write_text(f"[flake8]\n{settings}\n")
    assert agreed(tmp_path, *flags.split()) == expected


@pytest.mark.parametrize(
    ("comments", "flags", "expected"),
    [
        ({"header": "  # noqa: OWU101", "docstring": "  # NOQA:OWU3"}, "", "401 501 402"),
        ({"signature": "  # noqa"}, "", "101 301 402"),
        ({"signature": "  # noqa: E501,OWU501", "call": "  # noqa: E501"}, "", "101 401 301 402"),
        ({"signature": "  # noqa: E501, sync-tool", "call": "  # noqa: blocking-call"}, "", "101 501 301"),
        ({"call": "\n# flake8: noqa"}, "", ""),
        ({"signature": "  # noqa"}, "--disable-noqa", ALL),
    ],
)
def test_suppression(tmp_path, comments, flags, expected):
    (tmp_path / "a.py").write_text(noisy(**comments), encoding="utf-8")
    assert agreed(tmp_path, *flags.split()) == expected


def test_only_flake8_takes_a_leading_name_for_a_bare_noqa(tmp_path):
    write(tmp_path, {"a.py": noisy(signature="  # noqa: sync-tool")})
    assert "OWU501" not in run("flake8", cwd=tmp_path).stdout
    assert [code for code, _ in reported(tmp_path)] == ["OWU101", "OWU501", "OWU301", "OWU402"]


def test_an_undefined_name_is_reported_once(tmp_path):
    def codes(*flags):
        return re.findall(r"F821|OWU\d+", run("flake8", *flags, cwd=tmp_path).stdout)

    write(tmp_path, {"a.py": tool('return ""', top="LIMIT = missing")})
    assert codes() == ["F821"]
    assert (
        codes("--select=OWU")
        == codes("--per-file-ignores=a.py:F")
        == codes("--builtins=missing")
        == ["OWU012"]
    )
    write(tmp_path, {"a.py": tool('return ""', top="LIMIT = missing  # noqa: F821")})
    assert codes() == reported(tmp_path) == []


def test_flake8_runs_no_deselected_rule(tmp_path, monkeypatch):
    ran = []
    monkeypatch.setitem(
        RULES, "OWU401", RULES["OWU401"]._replace(check=lambda ext: ran.append(ext.kind) or [])
    )
    write(tmp_path, {"a.py": noisy(), "b.py": noisy()})
    monkeypatch.chdir(tmp_path)
    Application().run(["--jobs=1", "--per-file-ignores=a.py:OWU4", "--output-file=report.txt"])
    assert ran == ["Tools"]


def test_a_suppressed_finding_is_not_fixed(tmp_path):
    text = tool('return ""', ", __user__", keyword="def").replace("__):", "__):  # noqa: OWU401")
    assert run("owui-fix", "-", cwd=tmp_path, stdin=text.encode()).stdout == text.replace(
        "__user__", "__user__=None"
    )


def test_standard_input_is_the_truth(tmp_path):
    (tmp_path / "a.py").write_text("\ufeff" + sample("guide_tool"), encoding="utf-8")
    assert agreed(tmp_path, "a.py") == "002"
    assert agreed(tmp_path, "--stdin-display-name=a.py", "-", stdin=noisy().encode()) == ALL


def test_worker_processes(tmp_path):
    for number in range(4):
        (tmp_path / f"{number}.py").write_text(noisy() + f"PAD = '{'a' * 400_000}'\n", encoding="utf-8")
    assert agreed(tmp_path, "--jobs=2") == " ".join([ALL] * 4)


@pytest.mark.parametrize("command", ["flake8", "owui-check", "owui-fix"])
def test_the_target_version(tmp_path, command):
    for name in "ab":
        (tmp_path / f"{name}.py").write_text(tool("print()"))
    assert run(command, cwd=tmp_path).returncode == 1
    newer = run(command, "--owui-version=99.0", cwd=tmp_path)
    assert (newer.returncode, newer.stderr.count("is newer than this linter knows")) == (1, 1)
    (tmp_path / "setup.cfg").write_text("[flake8]\nowui-version = 0.10.2\n")
    assert run(command, cwd=tmp_path).returncode == 0
    (tmp_path / "setup.cfg").write_text("[flake8]\nowui-version = latest\n")
    malformed = run(command, cwd=tmp_path)
    assert malformed.returncode == 2 and "'latest' is not a release number" in malformed.stderr

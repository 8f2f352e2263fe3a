"""The baseline: what it hides, what it must not hide, and its file."""

import json
import os
import re
import shutil
import subprocess

import black
import pytest
from projects import export, owui_check, owui_fix, reported, write
from support import BIN, ROOT, SAMPLES, code, run, sample, tool

IN_USE = {".flake8": "[flake8]\nowui-baseline = known.json\n"}
SYNC = tool('return ""', keyword="def")


def blocking(*statements):
    return tool("\n".join([*statements, 'return ""']), top="import time")


def record(folder, files):
    write(folder, files | IN_USE)
    done = owui_check(folder, "--write-baseline=known.json")
    assert done.returncode == 0, done.stderr


def stored(folder):
    return json.loads((folder / "known.json").read_bytes())["files"]


def new_lines(folder, old, new):
    """The lines that are reported once a file has changed."""
    record(folder, {"a.py": old})
    write(folder, {"a.py": new})
    return [new.split("\n")[line - 1].strip() for _, line in reported(folder)]


def test_the_guides_commands_give_a_green_gate(tmp_path):
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/baseline.md").read_text(encoding="utf-8"), re.S)[1]
    write(tmp_path, {"a.py": sample("messy_tool")})
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and done.stdout.startswith("No findings in 1 extension.\nBaseline: ")


def test_every_command_hides_what_is_recorded(tmp_path):
    record(tmp_path, {"tools/a.py": SYNC})
    write(tmp_path, {"tools/a.py": SYNC.replace("(self)", "(self, __user__)")})
    for folder in (tmp_path, tmp_path / "tools"):
        assert reported(folder) == [("OWU501", 2)]
        assert [
            line.split()[1] for line in run("flake8", "--select=OWU", cwd=folder).stdout.splitlines()
        ] == ["OWU501"]
    done = owui_fix(tmp_path)
    assert done.returncode == 0 and "Baseline: 1 hidden, and left alone" in done.stderr
    assert "fine; not counting 1 finding that" in owui_check(tmp_path, "--upgrade-from=0.8.12").stdout
    assert (tmp_path / "tools/a.py").read_text() == SYNC.replace("(self)", "(self, __user__=None)")
    assert owui_check(tmp_path).stdout == "No findings in 1 extension.\nBaseline: 1 hidden, 0 stale.\n"
    assert reported(tmp_path, "--owui-baseline=") == [("OWU401", 2)]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\nclass Tools", "\n# moved\n\nLIMIT = 3\n\n\nclass Tools"),
        lambda text: black.format_str(text, mode=black.Mode(line_length=30)),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("    ", "\t"),
    ],
    ids=["moved", "black", "crlf", "tabs"],
)
def test_it_survives_a_new_layout(tmp_path, change):
    assert new_lines(tmp_path, sample("messy_tool"), change(sample("messy_tool"))) == []


def test_it_survives_a_reworded_message(tmp_path, monkeypatch):
    record(tmp_path, {"a.py": sample("messy_tool")})
    monkeypatch.setattr("owui_lint.findings.Hit.description", "in other words")
    assert "in other words" in owui_check(tmp_path, "--owui-baseline=").stdout
    assert reported(tmp_path) == []


@pytest.mark.parametrize("fixed_code", ["OWU101", "OWU201", "OWU301", "OWU402", "OWU501", "OWU601"])
def test_it_survives_the_fixes_of_other_findings(tmp_path, fixed_code):
    record(tmp_path, {"a.py": sample("messy_tool")})
    assert (
        f"fixed {fixed_code}"
        in owui_fix(tmp_path, "--isolated", "--unsafe-fixes", f"--select={fixed_code}").stderr
    )
    assert reported(tmp_path) == []


@pytest.mark.parametrize("place", range(5))
@pytest.mark.parametrize("new", ["time.sleep(2)  # new", "late = time.sleep(1)  # new"])
def test_the_new_finding_is_the_one_shown(tmp_path, place, new):
    old = ["a = 1", "time.sleep(1)", "b = 2", "time.sleep(1)"]
    assert new_lines(tmp_path, blocking(*old), blocking(*old[:place], new, *old[place:])) == [new]


@pytest.mark.parametrize("place", [0, 4])
def test_of_equal_statements_the_one_in_new_surroundings_is_shown(tmp_path, place):
    old, new = ["a = 1", "time.sleep(1)", "b = 2", "c = 3"], "time.sleep(1)  # new"
    assert new_lines(tmp_path, blocking(*old), blocking(*old[:place], new, *old[place:])) == [new]


def test_a_mended_finding_does_not_cover_for_a_new_one(tmp_path):
    assert new_lines(tmp_path, blocking("time.sleep(1)"), blocking("time.sleep(9)")) == ["time.sleep(9)"]
    assert new_lines(tmp_path, SYNC, SYNC.replace("run", "walk")) == ["def walk(self):"]


def test_a_further_place_of_a_finding_that_is_reported_once(tmp_path):
    old = code("""
        from pydantic import BaseModel

        class Tools:
            class Valves(BaseModel):
                api_key: str = ""
                # more

            def __init__(self):
                self.valves = self.Valves()

            async def run(self):
                "Run."
                return "done"
    """)
    assert new_lines(tmp_path, old, old.replace("# more", 'password: str = ""')) == ['password: str = ""']


def test_exports_go_by_id(tmp_path):
    write(tmp_path, {"tools.json": export(a=SYNC, b=SYNC)} | IN_USE)
    owui_check(tmp_path, "--write-baseline=known.json", "tools.json")
    write(tmp_path, {"tools.json": export(c=SYNC, b=SYNC)})
    done = owui_check(tmp_path, "--format=concise", "tools.json")
    assert [line.split(":")[0] for line in done.stdout.splitlines()] == ["tools.json#c"]
    assert "1 hidden, 1 stale" in done.stderr


@pytest.mark.parametrize("command", ["flake8", "owui-check"])
def test_standard_input_goes_by_its_display_name(tmp_path, command):
    record(tmp_path, {"a.py": SYNC})
    for name, status in (("a.py", 0), (tmp_path / "a.py", 0), ("b.py", 1)):
        done = run(
            command, "--select=OWU", f"--stdin-display-name={name}", "-", cwd=tmp_path, stdin=SYNC.encode()
        )
        assert done.returncode == status


def test_only_what_was_looked_at_can_be_stale(tmp_path):
    record(tmp_path, dict.fromkeys(["a.py", "b.py", "c.py", "d.py", "sub/e.py"], SYNC))
    write(tmp_path, {"b.py": tool('return ""'), "c.py": "print()\n"})
    (tmp_path / "d.py").unlink()
    assert "1 hidden, 0 stale" in owui_check(tmp_path, "a.py").stdout
    assert "1 hidden, 0 stale" in owui_check(tmp_path, "sub").stdout
    assert "0 hidden, 0 stale" in owui_check(tmp_path, "--select=OWU3", "a.py", "b.py").stdout
    done = owui_check(tmp_path)
    assert done.returncode == 0 and "2 hidden, 3 stale" in done.stdout


def test_writing_again_records_the_hidden_findings_too(tmp_path):
    record(tmp_path, dict.fromkeys(["a.py", "b.py", "c.py"], SYNC))
    first = (tmp_path / "known.json").read_bytes()
    (tmp_path / "sub").mkdir()
    owui_check(tmp_path / "sub", "--write-baseline=../known.json", tmp_path)
    assert (tmp_path / "known.json").read_bytes() == first
    write(tmp_path, {"a.py": tool('return ""')})
    (tmp_path / "b.py").unlink()
    owui_check(tmp_path, "--write-baseline=known.json", "a.py")
    assert list(stored(tmp_path)) == ["b.py", "c.py"]
    write(tmp_path, {"c.py": b"\xff"})
    assert owui_check(tmp_path, "--write-baseline=known.json").returncode == 2
    assert list(stored(tmp_path)) == ["c.py"]


def test_a_project_can_be_moved(tmp_path):
    record(tmp_path / "old", {"sub/é.py": SYNC})
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert reported(tmp_path, "--config=new/.flake8") == []
    assert reported(tmp_path, "--owui-baseline=new/known.json") == []


def test_the_file_holds_no_string_from_the_code(tmp_path):
    record(
        tmp_path, {"a.py": tool('return requests.get("https://hunter2.example").text', top="import requests")}
    )
    (entry,) = stored(tmp_path)["a.py"]
    assert entry.startswith("OWU402 Tools.run requests.get ") and "hunter2" not in entry


def test_a_baseline_of_version_1_still_works(tmp_path):
    """The sample is never written again: it stands for the files that users have."""
    shutil.copytree(SAMPLES / "baseline_1", tmp_path, dirs_exist_ok=True)
    codes = ",".join({entry.split()[0] for entry in stored(tmp_path)["shop.py"]})
    done = owui_check(tmp_path, "--owui-baseline=known.json", f"--select={codes}")
    assert done.stdout == "No findings in 1 extension.\nBaseline: 7 hidden, 0 stale.\n"


@pytest.mark.parametrize("command", ["flake8", "owui-check", "owui-fix"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (None, "No such file"),
        (lambda text: text[:-20], "it is damaged"),
        (lambda text: text.replace("OWU401 ", ""), "it is damaged (at 'a.py')"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "its version is 2"),
        (lambda text: "[]", "it is not a baseline"),
    ],
    ids=["missing", "cut", "entry", "version", "other"],
)
def test_a_bad_baseline_is_an_error_and_writing_mends_it(tmp_path, command, damage, cause):
    record(tmp_path, {"a.py": SYNC})
    path = tmp_path / "known.json"
    text = path.read_text()
    path.write_text(damage(text)) if damage else path.unlink()
    done = run(command, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and cause in done.stderr
    assert (tmp_path / "a.py").read_text() == SYNC
    assert owui_check(tmp_path, "--write-baseline=known.json").returncode == 0
    assert path.read_text() == text


def test_another_file_is_never_overwritten(tmp_path):
    write(tmp_path, {"a.py": SYNC})
    done = owui_check(tmp_path, "--write-baseline", "a.py")
    assert done.returncode == 2 and "not a baseline" in done.stderr
    assert (tmp_path / "a.py").read_text() == SYNC


def test_a_failed_write_leaves_the_old_baseline(tmp_path, monkeypatch):
    def no_room(handle):
        raise OSError(28, "No space left on device")

    record(tmp_path, {"a.py": SYNC})
    write(tmp_path, {"b.py": SYNC})
    monkeypatch.setattr(os, "fsync", no_room)
    assert owui_check(tmp_path, "--write-baseline=known.json").returncode == 2
    assert list(stored(tmp_path)) == ["a.py"] and not list(tmp_path.glob("*.tmp"))


def test_a_recorded_syntax_error_hides_no_other(tmp_path):
    assert new_lines(tmp_path, SYNC + "x = (1 2)\n", SYNC + "\n\nx = (1 2)\n") == []
    assert owui_fix(tmp_path, "a.py").returncode == 0
    assert new_lines(tmp_path, SYNC + "x = (1 2)\n", SYNC + "x = (3 4)\n") == ["x = (3 4)"]

"""`owui-check`: paths, errors and output."""

import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from projects import owui_check, write
from support import BIN, run, sample, tool

SYNC = tool('return ""', keyword="def")


def paths(done):
    return [entry["path"] for entry in json.loads(done.stdout)]


def test_json(tmp_path):
    write(tmp_path, {"a.py": tool('return ""', ", _é='🌦', *, __user__")})
    (entry,) = json.loads(run("owui-check", "--format=json", "a.py", cwd=tmp_path).stdout)
    assert "no default for '__user__'" in entry.pop("message")
    assert entry == {
        "path": "a.py",
        "line": 2,
        "column": 36,
        "end_line": 2,
        "end_column": 44,
        "code": "OWU501",
        "name": "injected-without-default",
        "severity": "convention",
        "fix": "safe",
    }


def test_folders_skip_environments_and_what_git_ignores(tmp_path):
    names = ["a.py", "env/b.py", "build/c.py", "d.gen.py", "e.txt", "sub/f.py"]
    write(
        tmp_path,
        dict.fromkeys(names, SYNC) | {"env/pyvenv.cfg": "", ".gitignore": "build/\n*.gen.py", "x.json": "{"},
    )
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert paths(run("owui-check", "--format=json", cwd=tmp_path)) == ["./a.py", "./sub/f.py"]
    named = run("owui-check", "--format=json", "--exclude=e.txt", "e.txt", "d.gen.py", "build", cwd=tmp_path)
    assert paths(named) == ["build/c.py", "d.gen.py", "e.txt"]


@pytest.mark.parametrize("command", ["owui-check", "owui-fix"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (SYNC.replace("Run", "É").encode("latin-1"), "not UTF-8"),
        (SYNC.encode("utf-16"), "not UTF-8"),
        (SYNC.encode("utf-16-le"), "UTF-16"),
        (b"\x00\x01", "binary"),
        (SYNC + "#" * 8_000_001, "over the limit"),
        (SYNC + "x = " + "+".join("a" * 50_000), "nested too deeply"),
    ],
    ids=["missing", "latin-1", "utf-16", "utf-16-le", "binary", "large", "deep"],
)
def test_a_bad_file_gets_one_line_and_stops_no_other(tmp_path, command, content, cause):
    write(tmp_path, {"good.py": SYNC} | ({"bad.py": content} if content else {}))
    before = content and (tmp_path / "bad.py").read_bytes()
    done = run(command, "bad.py", "good.py", cwd=tmp_path)
    (line,) = [line for line in done.stderr.splitlines() if "bad.py" in line]
    assert done.returncode == 2 and cause in line
    assert "OWU401" in done.stdout + done.stderr
    assert not content or (tmp_path / "bad.py").read_bytes() == before


def test_a_link_to_itself_is_an_error(tmp_path):
    (tmp_path / "a.py").symlink_to("a.py")
    assert run("owui-check", cwd=tmp_path).returncode == 2


def test_a_syntax_error_is_a_finding_only_in_an_extension(tmp_path):
    write(tmp_path, {"a.py": SYNC + "def broken(:\n", "b.py": "def broken(:\n"})
    done = run("owui-check", "--format=concise", cwd=tmp_path)
    assert done.returncode == 1 and done.stdout.startswith("./a.py:5:12: OWU001 SyntaxError")
    assert done.stdout.count("\n") == 1


@pytest.mark.parametrize(
    ("flags", "settings", "status", "told"),
    [
        ("--select=OWU499", "", 2, "no rule has the code 'OWU499'"),
        ("--ignore=owu401", "", 2, "no rule has the code 'owu401'"),
        ("", "owui_verison = 0.9", 2, "unknown setting 'owui_verison'"),
        ("", "per-file-ignores = OWU401", 2, "per-file-ignores"),
        ("--config=none.cfg", "", 2, "does not exist"),
        ("--explain=sync-tol", "", 2, "did you mean 'sync-tool'"),
        ("--surface --format=sarif", "", 2, "--surface takes only"),
        ("--ignore=sync-tol", "", 2, "no rule has the name 'sync-tol'; did you mean 'sync-tool'"),
        ("--fix", "", 2, "run 'owui-fix' on the same paths"),
        ("--statistics --format=sarif", "", 2, "--statistics takes only"),
        ("", "select = B9  # for flake8-bugbear", 0, "select no OWU rule"),
        ("", "select = E,W", 0, "select no OWU rule"),
        ("--exclude=a.py", "", 0, "no Open WebUI extension found in 1 file"),
    ],
)
def test_mistakes_and_idle_runs_are_named(tmp_path, flags, settings, status, told):
    write(tmp_path, {"a.py": SYNC, "empty.py": "", "tox.ini": f"[flake8]\n{settings}\n"})
    done = run("owui-check", *flags.split(), cwd=tmp_path)
    assert done.returncode == status and told in done.stderr


@pytest.mark.parametrize(("level", "status"), [("error", 0), ("warning", 1), ("convention", 1), ("never", 0)])
def test_fail_on(tmp_path, level, status):
    write(tmp_path, {"a.py": tool("return str(time.sleep(1))", top="import time")})
    assert run("owui-check", f"--fail-on={level}", cwd=tmp_path).returncode == status


def test_rules_explain_themselves(tmp_path):
    assert "OWU401  sync-tool" in run("owui-check", "--list-rules", cwd=tmp_path).stdout
    assert "+    async def now" in run("owui-check", "--explain=owu401", cwd=tmp_path).stdout


def test_surface(tmp_path):
    write(tmp_path, {"a.py": sample("guide_tool")})
    found = json.loads(run("owui-check", "--surface", "--format=json", "a.py", cwd=tmp_path).stdout)["a.py"]
    assert (found["frontmatter"]["title"], found["unknown"]) == ("Train Times", [])
    assert found["tools"][0]["parameters"]["required"] == ["station"]
    assert "next_train(station: string, line?: string)" in run("owui-check", "--surface", cwd=tmp_path).stdout


def test_the_surface_starts_no_line_with_a_workflow_command(tmp_path):
    docstring = "::error::one\n::add-mask::two ##[group]\n:param a: A.\n::stop-commands::three"
    write(tmp_path, {"::warning::a.py": tool('return ""', ", a: str").replace("Run.", docstring)})
    shown = owui_check(tmp_path, "--surface", "::warning::a.py").stdout
    assert "error::one" in shown and "##[" not in shown
    assert not any(line.strip().startswith("::") for line in shown.splitlines())


def test_statistics(tmp_path):
    blocking = tool("return str(time.sleep(1))", top="import time")
    write(tmp_path, {"a.py": blocking, "b.py": SYNC, "c.py": SYNC})
    done = owui_check(tmp_path, "--statistics")
    assert done.returncode == 1
    assert done.stdout.splitlines()[:-1] == [
        "    2  OWU401  sync-tool      convention  2 fixable",
        "    1  OWU402  blocking-call  warning     1 fixable with --unsafe-fixes",
    ]
    first, _ = json.loads(owui_check(tmp_path, "--statistics", "--format=json").stdout)
    assert first == {
        "code": "OWU401",
        "name": "sync-tool",
        "severity": "convention",
        "count": 2,
        "safe": 2,
        "unsafe": 0,
    }


HOSTILE = tool('return __user__["100%\\n::x \x1b[2J"]', ", __user__=None")
ODD_NAME = "a b,c:%.py"


def test_github_annotations_are_escaped(tmp_path):
    write(tmp_path, {ODD_NAME: HOSTILE})
    (line,) = run("owui-check", "--format=github", cwd=tmp_path).stdout.splitlines()
    assert line.startswith("::error file=a b%2Cc%3A%25.py,line=4,endLine=4,col=16,endColumn=42,title=OWU506 ")
    assert "'100%25\\n::x \\x1b[2J'" in line


def test_gitlab_fingerprints_survive_moving_code(tmp_path):
    reports = []
    for top in ("", "import os\n"):
        write(tmp_path, {ODD_NAME: top + HOSTILE})
        reports += json.loads(run("owui-check", "--format=gitlab", cwd=tmp_path).stdout)
    assert [report["location"] for report in reports] == [
        {"path": ODD_NAME, "lines": {"begin": n}} for n in (4, 5)
    ]
    assert reports[0]["fingerprint"] == reports[1]["fingerprint"]


def sarif(folder):
    write(folder, {ODD_NAME: HOSTILE, "m.py": sample("messy_tool")})
    return json.loads(run("owui-check", "--format=sarif", cwd=folder).stdout)


def test_sarif_results_point_at_their_rule_and_file(tmp_path):
    (found,) = sarif(tmp_path)["runs"]
    rules = found["tool"]["driver"]["rules"]
    assert all(rules[result["ruleIndex"]]["id"] == result["ruleId"] for result in found["results"])
    assert found["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"] == {
        "uri": "a%20b%2Cc%3A%25.py"
    }


def test_sarif_has_help_and_no_placeholders(tmp_path):
    write(tmp_path, {"a.py": HOSTILE.replace("100%", "{0}")})
    (found,) = json.loads(owui_check(tmp_path, "--format=sarif").stdout)["runs"]
    assert "'{{0}}" in found["results"][0]["message"]["text"]
    assert "```diff" in found["tool"]["driver"]["rules"][0]["help"]["text"]


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="set SARIF_SCHEMA to the 2.1.0 schema's path")
def test_sarif_fits_its_schema(tmp_path):
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text(encoding="utf-8"))
    assert list(jsonschema.Draft7Validator(schema).iter_errors(sarif(tmp_path))) == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("no_color", "has_colour"), [("", True), ("1", False)])
def test_colour_on_a_terminal(tmp_path, no_color, has_colour):
    write(tmp_path, {"a.py": HOSTILE})
    reader, writer = os.openpty()
    subprocess.run(
        [BIN / "owui-check"],
        cwd=tmp_path,
        stdout=writer,
        env=os.environ | {"NO_COLOR": no_color, "TERM": "xterm"},
    )
    shown = os.read(reader, 10_000)
    os.close(reader), os.close(writer)
    assert (b"\x1b[1;31m" in shown) == has_colour and b"\x1b[2J" not in shown
    assert "\x1b" not in run("owui-check", cwd=tmp_path).stdout


def test_a_plain_check_imports_only_what_it_needs(tmp_path):
    write(tmp_path, {"a.py": sample("messy_tool")})
    imported = run("owui-check", cwd=tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    modules = {line.rpartition("|")[2].strip() for line in imported.splitlines()}
    assert "owui_lint.lint" in modules
    assert not modules & {"libcst", "pydantic", "owui_lint.baseline", "owui_lint.commands.upgrade"}

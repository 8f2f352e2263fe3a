"""`owui-fix`: modes, writing, and exports."""

import json
import os
import subprocess
import sys

import pytest
from projects import owui_fix, write
from support import fixed, run, sample, tool

from owui_lint.commands.files import replace_bytes
from owui_lint.findings import Outcome
from owui_lint.fixes.runner import fix_text
from owui_lint.lint import Finding, Unreadable, lint
from owui_lint.plans.steps import Fix, Replace
from owui_lint.python.source import Source, Span

SYNC, ASYNC = tool('return "é"', keyword="def"), tool('return "é"')


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "a b.py"
    path.write_bytes(SYNC.encode())
    return path


def test_check_and_diff_write_nothing(file):
    assert run("owui-fix", "--check", cwd=file.parent).returncode == 1
    done = run("owui-fix", "--diff", cwd=file.parent)
    assert (done.returncode, file.read_bytes()) == (1, SYNC.encode())
    subprocess.run(["git", "apply", "-p1"], input=done.stdout.encode(), cwd=file.parent, check=True)
    assert file.read_bytes() == ASYNC.encode()
    assert run("owui-fix", "--check", cwd=file.parent).returncode == 0


def test_summary(tmp_path):
    done = run("owui-fix", "-", cwd=tmp_path, stdin=sample("messy_tool").encode())
    assert done.returncode == 1
    assert "withheld: OWU201 needs --unsafe-fixes: it takes a name away from the model\n" in done.stderr
    assert done.stderr.endswith(
        "Fixed 13 findings in 1 file; 3 withheld (3 unsafe); 3 remaining (see owui-check).\n"
    )
    assert run("owui-fix", "--unsafe-fixes", "-", cwd=tmp_path, stdin=done.stdout.encode()).returncode == 0


@pytest.mark.parametrize(
    ("text", "status"), [("print(1)\r\n", 0), (SYNC + "def broken(:", 2), ("def broken(:", 2), ("a\0", 2)]
)
def test_standard_input_always_comes_back(tmp_path, text, status):
    done = run("owui-fix", "-", cwd=tmp_path, stdin=text.encode())
    assert (done.stdout, done.returncode) == (text, status)


def test_the_summary_names_what_will_be_installed(tmp_path):
    write(tmp_path, {"a.py": f'# note\n"""\ntitle: A\nrequirements: cowsay\n"""\nimport cowsay\n{ASYNC}'})
    assert "; the server will now install cowsay\n" in owui_fix(tmp_path, "--unsafe-fixes").stderr


def test_many_withheld_fixes_are_counted_by_reason(tmp_path):
    write(
        tmp_path,
        {f"{number}.py": tool("return str(time.sleep(1))", top="import time") for number in range(30)},
    )
    heading, counted, total = owui_fix(tmp_path).stderr.splitlines()
    assert heading.startswith("Withheld, by reason") and "30 withheld" in total
    assert counted.startswith("   30  OWU402 needs --unsafe-fixes: ")


@pytest.mark.parametrize("text", [SYNC + "def broken(:\n", "def broken(:\n"])
@pytest.mark.parametrize("settings", ["extend-ignore = OWU001", "per-file-ignores = a.py:syntax-error"])
def test_a_syntax_error_that_the_settings_ignore(tmp_path, text, settings):
    write(tmp_path, {"a.py": text, ".flake8": f"[flake8]\n{settings}\n"})
    assert owui_fix(tmp_path, "a.py").returncode == 0
    assert owui_fix(tmp_path, "a.py", "--isolated").returncode == 2


def test_mode_and_links_survive(file):
    file.chmod(0o751)
    link = file.with_name("link.py")
    link.symlink_to(file)
    assert run("owui-fix", link, cwd=file.parent).returncode == 0
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o751 and file.read_bytes() == ASYNC.encode()


def test_a_read_only_file_is_refused(file):
    file.chmod(0o444)
    done = run("owui-fix", cwd=file.parent)
    assert (done.returncode, file.read_bytes()) == (2, SYNC.encode())
    assert "read-only" in done.stderr and "Fixed" not in done.stderr


def test_a_file_that_changed_meanwhile_is_kept(file):
    with pytest.raises(Unreadable, match="changed on disk"):
        replace_bytes(str(file), b"what was read earlier", ASYNC.encode())
    assert os.listdir(file.parent) == [file.name] and file.read_bytes() == SYNC.encode()


@pytest.mark.parametrize(
    ("sabotage", "status"),
    [
        ("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))", 2),
        ("os.fsync = lambda handle: os.kill(os.getpid(), 9)", -9),
    ],
    ids=["no room", "killed"],
)
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and signals")
def test_a_failed_write_leaves_the_old_file(file, sabotage, status):
    program = f"import os, sys; from owui_lint.commands.fix import main; {sabotage}; sys.exit(main([]))"
    done = subprocess.run([sys.executable, "-B", "-c", program], cwd=file.parent, capture_output=True)
    assert (done.returncode, file.read_bytes()) == (status, SYNC.encode())


def test_a_fix_that_would_break_the_file_is_dropped_alone():
    broken = Finding(
        1,
        1,
        1,
        1,
        "OWU302",
        "broken",
        "mend it",
        Outcome.RAISES,
        Fix.proven("Break", [Replace(Span(0, 5), "await")], because="none"),
    )
    outcome = fix_text(SYNC, lambda source: [broken, *lint(source)], unsafe=False)
    assert outcome.text == ASYNC
    assert "would not compile" in outcome.remaining[0].fix.reason


def test_code_that_libcst_does_not_round_trip_is_untouched():
    odd = "\f\ntry:\n    pass\nexcept KeyError :\n    pass\n"
    assert fixed(odd + SYNC) == odd + ASYNC
    assert lint(Source(odd + ASYNC)) == []


EXPORT = [
    {"id": "clock", "content": SYNC, "meta": {"content": SYNC, "size": 1.10}},
    {"function": {"id": "clock", "content": "class Filter:\n    def inlet(self, body):\n        pass\n"}},
    {"tool": {"id": "broken", "content": "class Tools:\n    def run(:\n"}},
]


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_exports(tmp_path, ensure_ascii):
    def dumped(entries):
        return json.dumps(entries, ensure_ascii=ensure_ascii, indent=1).replace("1.1", "1.10")

    path = tmp_path / "export.json"
    path.write_text(dumped(EXPORT), encoding="utf-8")
    lines = run("owui-check", "--format=concise", path.name, cwd=tmp_path).stdout.splitlines()
    assert [line.split(" ")[:2] for line in lines] == [
        ["export.json#clock:2:9:", "OWU401"],
        ["export.json#clock~2:2:9:", "OWU703"],
        ["export.json#broken:2:13:", "OWU001"],
    ]
    annotations = run("owui-check", "--format=github", path.name, cwd=tmp_path).stdout
    assert "file=export.json,line=1," in annotations and "::clock, line 2: " in annotations
    assert "export.json#clock" in json.loads(
        run("owui-check", "--surface", "--format=json", path.name, cwd=tmp_path).stdout
    )
    done = run("owui-fix", path.name, cwd=tmp_path)
    assert done.returncode == 2 and "export.json#broken: error" in done.stderr
    expected = dumped([EXPORT[0] | {"content": ASYNC}, *EXPORT[1:]]).replace("pass", "return body")
    assert path.read_text(encoding="utf-8") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ("1", "neither an array nor an object"),
        ("{}", "entry 1 has no text 'id'"),
        ('{"detail": "Not authenticated"}', "an error from the server: Not authenticated"),
        ("[1]", "entry 1 has no text 'id'"),
        ('[{"id": "a"}]', "no text 'content'"),
    ],
)
def test_other_json_is_refused(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    done = run("owui-check", "a.json", cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr


def test_a_fenced_export_on_standard_input_is_refused(tmp_path):
    done = run("owui-check", "-", cwd=tmp_path, stdin=f"```json\n{json.dumps(EXPORT)}\n```\n".encode())
    assert done.returncode == 2 and "not valid JSON" in done.stderr

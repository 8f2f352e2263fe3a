"""What the test modules share."""

import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from textwrap import dedent, indent

from owui_lint.fixes.runner import fix_text
from owui_lint.lint import is_default, lint
from owui_lint.preview import read_surface
from owui_lint.python.source import Source
from owui_lint.server import versions

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests" / "samples"
BIN = Path(sys.executable).parent


def sample(name):
    return (SAMPLES / f"{name}.py").read_text(encoding="utf-8")


def code(text):
    return dedent(text).lstrip("\n").rstrip(" ")


def release(name):
    return versions.parse(name) if name else versions.NEWEST


def findings(text, server=None, opt_in=False):
    return lint(Source(code(text)), release(server), lambda rule: opt_in or is_default(rule)) or []


def codes(text, server=None, opt_in=False):
    return [finding.code for finding in findings(text, server, opt_in)]


def assert_marked(text, server=None):
    """The findings are exactly those that the text marks with comments such as `# OWU402`."""
    lines = code(text).split("\n")
    marks = [
        (n, mark)
        for n, line in enumerate(lines, 1)
        for mark in re.findall(r"OWU\d{3}", line.partition("  # ")[2])
    ]
    assert lint(Source(code(text))) is not None, "not recognised as an extension"
    assert sorted((finding.line, finding.code) for finding in findings(text, server)) == sorted(marks)


def fixed(text, unsafe=False, server=None):
    """The fixed text, after checking that a second run leaves it alone."""
    find = partial(lint, server=release(server))
    result = fix_text(code(text) if text.startswith("\n ") else text, find, unsafe).text
    assert fix_text(result, find, unsafe).text == result
    return result


def surface(text, server=None):
    return read_surface(Source(code(text)), release(server))


def tool(body, parameters="", top="", members="", keyword="async def"):
    """A file with one documented tool, `run`, that has the given body."""
    parts = [
        code(top),
        "class Tools:",
        indent(code(members), "    "),
        f"    {keyword} run(self{parameters}):",
    ]
    return "\n".join(
        [*filter(None, parts), '        """Run."""', indent(code(body), "        ").rstrip(), ""]
    )


def run(command, *arguments, cwd, stdin=b"", env=None):
    done = subprocess.run(
        [BIN / command, *map(str, arguments)], cwd=cwd, input=stdin, capture_output=True, env=env
    )
    assert b"Traceback" not in done.stderr and b"internal error" not in done.stderr, done.stderr.decode()
    return subprocess.CompletedProcess(done.args, done.returncode, done.stdout.decode(), done.stderr.decode())


def load(text, name="Tools"):
    """Execute one of these tests' own extensions."""
    namespace = {"__name__": "extension"}
    exec(text, namespace)
    return namespace[name]()

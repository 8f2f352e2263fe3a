"""Time every interface on a folder of extensions, as ratios to a reference in the same run."""

import argparse
import ast
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..analysis.source import Source, compile_error
from ..lint import lint
from ..rules.plans.steps import SAFE

EVERY_RULE = "--extend-select=OWU9"
PARSE = """
import pathlib, sys, {module}
path = pathlib.Path(sys.argv[1])
for file in path.rglob("*.py") if path.is_dir() else [path]:
    try:
        {module}.{function}(file.read_bytes())
    except Exception:
        pass
"""
# flake8 has no switch for leaving an installed plugin out, so both sides of the ratio start it this way.
FLAKE8 = """
import sys
from flake8.main.cli import main
from flake8.plugins import finder
find = finder.find_plugins
finder.find_plugins = lambda *args: [p for p in find(*args) if p.package != sys.argv[1]]
main(sys.argv[2:])
"""


class Cost(NamedTuple):
    cpu: float
    megabytes: float


def run(*command: object) -> Cost:
    """The CPU time of a command and its workers, and its peak memory."""
    process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, _, usage = os.wait4(process.pid, 0)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def python(code: str, *arguments: object) -> Cost:
    return run(sys.executable, "-c", code, *arguments)


def command(name: str, *arguments: object) -> Cost:
    return run(Path(sys.executable).with_name(name), "--isolated", EVERY_RULE, *arguments)


def flake8(path: Path, with_plugin: bool) -> Cost:
    return python(FLAKE8, "" if with_plugin else "flake8-owui", "--isolated", EVERY_RULE, path)


def fix_copy(path: Path) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.py")
        shutil.copytree(path, copy) if path.is_dir() else shutil.copy(path, copy)
        return command("owui-fix", copy)


def parse_with_ast(path: Path) -> Cost:
    return python(PARSE.format(module="ast", function="parse"), path)


def parse_with_libcst(path: Path) -> Cost:
    return python(PARSE.format(module="libcst", function="parse_module"), path)


def typical_tool(files: list[Path]) -> Path:
    """The tool with a safe fix whose length is nearest to 800 lines."""
    for file in sorted(files, key=lambda file: abs(file.read_bytes().count(b"\n") - 800)):
        text = file.read_bytes().decode()
        if "class Tools" in text and any(finding.safety == SAFE for finding in lint(Source(text)) or ()):
            return file
    sys.exit("the folder has no tool with a safe fix")


def in_process(work: Callable[[], object]) -> Cost:
    start = time.process_time()
    work()
    return Cost(time.process_time() - start, 0)


def editor_costs(tool: Path) -> tuple[Callable[[], Cost], Callable[[], Cost]]:
    """From a new text to its diagnostics, settings look-up included and transport left out."""
    from ..lsp.buffers import Buffer
    from ..lsp.features import diagnostics
    from ..lsp.server import Server

    text, server = tool.read_text(encoding="utf-8"), Server(["--isolated", EVERY_RULE])

    def after_edit() -> None:
        settings = server.settings_for(tool.resolve().parent)
        assert settings and diagnostics(Buffer(str(tool), text, settings))

    return partial(in_process, after_edit), partial(in_process, lambda: ast.parse(text))


class Trial(NamedTuple):
    work: str
    goal: float
    ours: Callable[[], Cost]
    reference: Callable[[], Cost]
    is_quick: bool = False
    measure: str = "cpu"


def trials(folder: Path) -> Iterator[Trial]:
    files = sorted(folder.rglob("*.py"))
    tool = typical_tool(files)
    by_size = sorted(files, key=lambda file: -file.stat().st_size)
    largest = next(file for file in by_size if not compile_error(file.read_text(encoding="utf-8")))
    print(f"{len(files)} files; one tool: {tool}; largest: {largest}\n", file=sys.stderr)
    check = partial(command, "owui-check")
    yield Trial(
        "flake8 with plugin / without, folder",
        1.1,
        partial(flake8, folder, True),
        partial(flake8, folder, False),
    )
    yield Trial(
        "owui-check / ast.parse, folder", 2.5, partial(check, folder), partial(parse_with_ast, folder)
    )
    yield Trial(
        "owui-check / bare flake8, one tool", 0.8, partial(check, tool), partial(flake8, tool, False), True
    )
    yield Trial(
        "owui-fix / libcst parse, folder", 1, partial(fix_copy, folder), partial(parse_with_libcst, folder)
    )
    yield Trial(
        "owui-fix / import libcst, one tool",
        1.5,
        partial(fix_copy, tool),
        partial(python, "import libcst"),
        True,
    )
    yield Trial("owui-lsp diagnostics / ast.parse, one tool", 4, *editor_costs(tool), True)
    for name, ours, reference in (
        ("owui-check / ast", check, parse_with_ast),
        ("owui-fix / libcst", fix_copy, parse_with_libcst),
    ):
        yield Trial(
            f"{name}, memory, largest file",
            2,
            partial(ours, largest),
            partial(reference, largest),
            measure="megabytes",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of extensions; it is not changed")
    parser.add_argument(
        "--runs", type=int, default=3, help="runs of each long command; short ones run 7 times as often"
    )
    parser.add_argument("--only", default="", help="run only the rows whose name contains this")
    arguments = parser.parse_args()
    rows = ["| Work | Ours | Reference | Ratio | Goal |", "|---|---|---|---|---|"]
    for trial in trials(arguments.folder):
        if arguments.only in trial.work:
            pairs = [
                (trial.ours(), trial.reference())
                for _ in range(arguments.runs * (7 if trial.is_quick else 1))
            ]
            ours, reference = (
                statistics.median(getattr(cost, trial.measure) for cost in side)
                for side in zip(*pairs, strict=True)
            )
            unit = "s" if trial.measure == "cpu" else "MB"
            rows.append(
                f"| {trial.work} | {ours:.3g} {unit} | {reference:.3g} {unit} "
                f"| {ours / reference:.2f} | {trial.goal} |"
            )
    print("\n".join(rows))


if __name__ == "__main__":
    main()

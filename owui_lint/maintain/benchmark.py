"""Time every interface on a folder of extensions, as ratios to a reference in the same run."""

import argparse
import ast
import compileall
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ..lint import lint
from ..lsp.buffers import Buffer
from ..lsp.features import diagnostics
from ..lsp.server import Server
from ..plans.steps import SAFE, FileStep, Replace
from ..python.source import Source, compile_error
from . import large_inputs

EVERY_RULE = "--extend-select=OWU9"
OLD_RELEASE = "0.8.12"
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
# A child's peak memory starts at its parent's, so a small process starts each command.
LAUNCH = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Cost(NamedTuple):
    cpu: float
    megabytes: float


def run(*command: object, statuses: tuple[int, ...] = (0, 1)) -> Cost:
    """The CPU time of a command and its workers, and its peak memory."""
    launcher = [sys.executable, "-S", "-c", LAUNCH, *map(str, command)]
    status, cpu, kilobytes = subprocess.run(launcher, capture_output=True, check=True).stdout.split()
    if int(status) not in statuses:
        sys.exit(f"exit status {int(status)} from: {' '.join(map(str, command))}")
    return Cost(float(cpu), int(kilobytes) / 1024)


def python(code: str, *arguments: object) -> Cost:
    return run(sys.executable, "-c", code, *arguments)


def command(name: str, *arguments: object) -> Cost:
    # owui-fix exits with 2 if a file of the folder does not parse, and still fixes the others.
    statuses = (0, 1, 2) if name == "owui-fix" else (0, 1)
    return run(Path(sys.executable).with_name(name), "--isolated", EVERY_RULE, *arguments, statuses=statuses)


def flake8(path: Path, with_plugin: bool) -> Cost:
    return python(FLAKE8, "" if with_plugin else "flake8-owui", "--isolated", EVERY_RULE, path)


def fix_copy(path: Path, *flags: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.py")
        duplicate = shutil.copytree if path.is_dir() else shutil.copy
        duplicate(path, copy)
        return command("owui-fix", *flags, copy)


def parse_with_ast(path: Path) -> Cost:
    return python(PARSE.format(module="ast", function="parse"), path)


def parse_with_libcst(path: Path) -> Cost:
    return python(PARSE.format(module="libcst", function="parse_module"), path)


def typical_tools(files: list[Path]) -> list[Path]:
    """The five tools nearest to 800 lines among those with a safe fix that takes libcst."""

    def is_suitable(file: Path) -> bool:
        text = file.read_bytes().decode()
        fixes = [f.fix for f in lint(Source(text)) or () if f.fix and f.safety == SAFE]
        steps = [step for fix in fixes for step in fix.steps]
        steps += [step for fix in fixes for part in fix.needs for step in part.steps]
        return "class Tools" in text and not all(isinstance(step, Replace | FileStep) for step in steps)

    nearest = sorted(files, key=lambda file: abs(file.read_bytes().count(b"\n") - 800))
    return list(islice(filter(is_suitable, nearest), 5)) or sys.exit("the folder has no tool with such a fix")


def mean_over(tools: list[Path], measure: Callable[[Path], Cost]) -> Callable[[], Cost]:
    return lambda: Cost(statistics.mean(measure(tool).cpu for tool in tools), 0)


def diagnostics_after_edit(server: Server, tool: Path) -> Cost:
    """From a new text to its diagnostics: the look-up of settings counts, and the transport does not."""
    text, start = tool.read_text(encoding="utf-8"), time.process_time()
    settings = server.settings_for(tool.resolve().parent)
    assert settings and diagnostics(Buffer(str(tool), text, settings))
    return Cost(time.process_time() - start, 0)


def parse_buffer(tool: Path) -> Cost:
    text, start = tool.read_text(encoding="utf-8"), time.process_time()
    ast.parse(text)
    return Cost(time.process_time() - start, 0)


class Trial(NamedTuple):
    work: str
    goal: float
    ours: Callable[[], Cost]
    reference: Callable[[], Cost]
    is_quick: bool = False
    measure: str = "cpu"


def trials(folder: Path) -> Iterator[Trial]:
    files = sorted(folder.rglob("*.py"))
    tools = typical_tools(files)
    by_size = sorted(files, key=lambda file: -file.stat().st_size)
    largest = next(file for file in by_size if not compile_error(file.read_text(encoding="utf-8")))
    print(
        f"{len(files)} files; tools: {', '.join(t.name for t in tools)}; largest: {largest.name}",
        file=sys.stderr,
    )
    check, bare_flake8 = partial(command, "owui-check"), partial(flake8, with_plugin=False)
    edit = partial(diagnostics_after_edit, Server(["--isolated", EVERY_RULE]))
    ours: Callable[[Path], Cost]
    reference: Callable[[Path], Cost]
    for work, goal, ours, reference in (
        ("flake8 with plugin / without", 1.1, partial(flake8, with_plugin=True), bare_flake8),
        ("owui-check / ast.parse", 2.5, check, parse_with_ast),
        ("owui-fix / libcst parse", 1, fix_copy, parse_with_libcst),
    ):
        yield Trial(f"{work}, folder", goal, partial(ours, folder), partial(reference, folder))
    for work, goal, ours, reference in (
        ("owui-check / bare flake8", 0.8, check, bare_flake8),
        ("owui-fix / import libcst", 1.5, fix_copy, lambda tool: python("import libcst")),
        ("owui-lsp diagnostics / ast.parse", 4, edit, parse_buffer),
    ):
        yield Trial(
            f"{work}, one tool", goal, mean_over(tools, ours), mean_over(tools, reference), is_quick=True
        )
    for work, ours, reference in (
        ("owui-check / ast", check, parse_with_ast),
        ("owui-fix / libcst", fix_copy, parse_with_libcst),
    ):
        yield Trial(
            f"{work}, memory, largest file",
            2,
            partial(ours, largest),
            partial(reference, largest),
            measure="megabytes",
        )


def option_trials(folder: Path, source: Path | None, scratch: Path) -> Iterator[Trial]:
    """What each option adds to a plain check of one tool, and of the folder."""
    tool = typical_tools(sorted(folder.rglob("*.py")))[0]
    baseline = scratch / "baseline"
    # Each of these files has hundreds of findings, so the baseline is large whatever the folder holds.
    crowd = write_files(scratch / "crowd", 100, large_inputs.tools(100))
    command("owui-check", f"--write-baseline={baseline}", folder, crowd)
    options = [
        ("--upgrade-from", 2, f"--upgrade-from={OLD_RELEASE}"),
        ("a large baseline", 1.5, f"--owui-baseline={baseline}"),
    ]
    for size, path in (("one tool", tool), ("folder", folder)):
        plain = partial(command, "owui-check", path)
        for work, goal, flag in options:
            yield Trial(f"owui-check with {work} / without, {size}", goal, partial(plain, flag), plain)
        if source:
            with_source = partial(plain, f"--owui-source={source}")
            if path is tool:
                yield Trial("owui-check with owui-source / 2 s, one tool", 1, with_source, lambda: Cost(2, 0))
            else:
                yield Trial("owui-check with owui-source / without, folder", 1.5, with_source, plain)


def write_files(folder: Path, count: int, text: str) -> Path:
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.py").write_text(text, encoding="utf-8")
    return folder


def growth_trials(scratch: Path) -> Iterator[Trial]:
    """Ten times the input, in each shape that could make the work grow faster than that."""
    check = ("owui-check", partial(command, "owui-check"))
    fix = ("owui-fix", fix_copy)
    unsafe_fix = ("owui-fix --unsafe-fixes", lambda path: fix_copy(path, "--unsafe-fixes"))
    inputs = {
        "files": [(count, large_inputs.tools(10)) for count in (100, 1000)],
        "methods": [(1, large_inputs.tools(size)) for size in (1000, 10_000)],
        "attributes in one method": [(1, large_inputs.request_attributes(size)) for size in (1000, 10_000)],
        "assignments to one variable": [(1, large_inputs.reassignments(size)) for size in (1000, 10_000)],
        "tools in a chain": [(1, large_inputs.chain_of_tools(size)) for size in (200, 2000)],
    }
    for shape, sizes in inputs.items():
        small, large = (write_files(scratch / f"{shape} {side}", *sizes[side]) for side in (0, 1))
        for name, work in (check, unsafe_fix if shape == "tools in a chain" else fix):
            for label, measure in (("CPU", "cpu"), ("memory", "megabytes")):
                title = f"{name}, 10 x the {shape}, {label}"
                yield Trial(title, 12, partial(work, large), partial(work, small), measure=measure)


def row(trial: Trial, runs: int) -> str:
    pairs = [(trial.ours(), trial.reference()) for _ in range(runs * (3 if trial.is_quick else 1))]
    ours, reference = (
        statistics.median(getattr(cost, trial.measure) for cost in side) for side in zip(*pairs, strict=True)
    )
    unit = "s" if trial.measure == "cpu" else "MB"
    return (
        f"| {trial.work} | {ours:.3g} {unit} | {reference:.3g} {unit} "
        f"| {ours / reference:.2f} | {trial.goal} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of extensions; it is not changed")
    parser.add_argument(
        "--runs", type=int, default=3, help="runs of each long command; short ones run 3 times as often"
    )
    parser.add_argument("--only", default="", help="run only the rows whose name contains this")
    parser.add_argument("--source", type=Path, help="an Open WebUI wheel, for the owui-source rows")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(__file__).parents[1], quiet=1)  # as an installer does
    print("| Work | Ours | Reference | Ratio | Goal |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        options = option_trials(arguments.folder, arguments.source, Path(scratch))
        for trial in chain(trials(arguments.folder), growth_trials(Path(scratch)), options):
            if arguments.only in trial.work:
                print(row(trial, arguments.runs), flush=True)


if __name__ == "__main__":
    main()

"""What both commands do around their work: settings, worker processes, progress and errors."""

import argparse
import io
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from ..lint import Unreadable, printable
from ..settings import BadSettings, Settings, parse_arguments
from .discovery import STDIN, Target

T = TypeVar("T")

CLEAN, FINDINGS, TROUBLE = 0, 1, 2

# Below this many bytes, starting workers costs more than it saves.
_WORTH_WORKERS = 1_500_000


class Result(NamedTuple, Generic[T]):
    path: str
    value: T | None = None
    error: str = ""


def run_command(
    name: str,
    configure: Callable[[argparse.ArgumentParser], None],
    work: Callable[[Settings], int],
    argv: Sequence[str] | None,
) -> int:
    def configure_all(parser: argparse.ArgumentParser) -> None:
        parser.prog, parser.usage = name, "%(prog)s [options] [PATH ...]"
        configure(parser)

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = work(Settings(parse_arguments(sys.argv[1:] if argv is None else argv, configure_all)))
        sys.stdout.flush()
        return status
    except BadSettings as error:
        say(f"{name}: error: {error}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return TROUBLE


def say(line: str) -> None:
    """Everything but the results themselves goes to standard error."""
    print(printable(line), file=sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def display_path(settings: Settings, target: Target) -> str:
    return str(settings.options.stdin_display_name) if target.path == STDIN else target.path


def _attempt(work: Callable[[Settings, Target], T], settings: Settings, target: Target) -> Result[T]:
    path = display_path(settings, target)
    try:
        return Result(path, work(settings, target))
    except Unreadable as error:
        return Result(path, error=str(error))
    except Exception as error:
        # One file never stops the others, even if it meets a fault in this program.
        return Result(path, error=f"internal error, please report it: {type(error).__name__}: {error}")


def for_each(
    work: Callable[[Settings, Target], T], settings: Settings, targets: list[Target]
) -> list[Result[T]]:
    """Do the work on every file, in order, and report the files that fail."""
    results = list(_with_progress(_map(partial(_attempt, work, settings), settings, targets), len(targets)))
    for result in results:
        if result.error:
            say(f"{result.path}: error: {result.error}")
    return results


def _map(
    attempt: Callable[[Target], Result[T]], settings: Settings, targets: list[Target]
) -> Iterator[Result[T]]:
    jobs = settings.options.jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores if jobs.is_auto else jobs.n_jobs, len(targets))
    size = sum(os.path.getsize(target.path) for target in targets if os.path.isfile(target.path))
    if workers < 2 or size < _WORTH_WORKERS or any(target.path == STDIN for target in targets):
        yield from map(attempt, targets)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers)
    try:
        yield from pool.map(attempt, targets, chunksize=max(1, min(16, len(targets) // (workers * 8))))
    finally:
        pool.shutdown(cancel_futures=True)


def _with_progress(results: Iterator[T], total: int) -> Iterator[T]:
    due, is_shown = time.monotonic() + 0.5, False
    for done, result in enumerate(results, 1):
        if time.monotonic() > due and sys.stderr.isatty():
            print(f"\r{done}/{total} files", end="", file=sys.stderr, flush=True)
            due, is_shown = time.monotonic() + 0.1, True
        yield result
    if is_shown:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)

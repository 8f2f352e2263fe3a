"""What both commands do around their work: settings, worker processes, progress and errors."""

import argparse
import io
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from ..lint import Unreadable
from ..options import BadSettings, release_number, unknown_api_notice
from ..server import versions
from ..settings import Settings, parse_arguments
from . import streams
from .discovery import STDIN, Target
from .streams import OutputFailed, say

T = TypeVar("T")

CLEAN, FINDINGS, TROUBLE = 0, 1, 2

# Below this many bytes, starting workers costs more than it saves.
_WORTH_WORKERS = 1_500_000


class Result(NamedTuple, Generic[T]):
    path: str
    value: T | None = None
    error: str = ""
    trace: str = ""


def run_command(
    name: str,
    configure: Callable[[argparse.ArgumentParser], None],
    work: Callable[[Settings], int],
    argv: Sequence[str] | None,
) -> int:
    def configure_all(parser: argparse.ArgumentParser) -> None:
        parser.prog, parser.usage = name, "%(prog)s [options] [PATH ...]"
        configure(parser)
        parser.add_argument(
            "--upgrade-from",
            metavar="X.Y.Z",
            type=release_number,
            help="take only what changes on the way from this release to the target",
        )
        parser.add_argument(
            "--traceback", action="store_true", help="show where an internal error comes from"
        )

    streams.prepare()
    arguments = sys.argv[1:] if argv is None else argv
    try:
        return work(Settings(_parse(arguments, configure_all)))
    except BadSettings as error:
        say(f"{name}: error: {error}")
    except OutputFailed as error:
        # A reader such as `head` has simply had enough.
        if not isinstance(error.__cause__, BrokenPipeError):
            say(f"{name}: error: cannot write to standard output: {error}")
    except Exception as error:
        _say_error(name, *_internal_error(error, "--traceback" in arguments))
    return TROUBLE


def _parse(
    arguments: Sequence[str], configure: Callable[[argparse.ArgumentParser], None]
) -> argparse.Namespace:
    """argparse would not notice that it has failed to print --help or --version."""
    printed = io.StringIO()
    try:
        with redirect_stdout(printed):
            return parse_arguments(arguments, configure)
    finally:
        streams.write(printed.getvalue())


def announce(name: str, settings: Settings) -> None:
    """Say what a user should know before trusting a clean run."""
    notices = settings.notices()
    if old := settings.options.upgrade_from:
        route = f"--upgrade-from {versions.show(old)}"
        advice = "name the new release with --owui-version, or its wheel with --owui-source"
        if old > settings.server:
            raise BadSettings(f"{route} is newer than the target, {versions.show(settings.server)}; {advice}")
        if old == settings.server:  # never true of a release that is read from its source
            notices.append(f"{route} is the target itself, so nothing changes; {advice}")
        if old > versions.NEWEST:
            notices.append(
                f"{route} is newer than this linter knows; starting from {versions.show(versions.NEWEST)}"
            )
        notices.append(unknown_api_notice(old))
    for notice in filter(None, notices):
        say(f"{name}: {notice}")


def _internal_error(error: Exception, with_traceback: bool) -> tuple[str, str]:
    """A message, and the traceback if it was asked for."""
    import traceback

    hint = "" if with_traceback else " with the output of --traceback"
    message = f"internal error, please report it{hint}: {type(error).__name__}: {error}"
    return message, "".join(traceback.format_exception(error)) if with_traceback else ""


def _say_error(subject: str, message: str, trace: str) -> None:
    for line in (f"{subject}: error: {message}", *trace.splitlines()):
        say(line)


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
    except (OutputFailed, BadSettings):
        raise
    except Exception as error:
        # One file never stops the others, even if it meets a fault in this program.
        return Result(path, None, *_internal_error(error, settings.options.traceback))


def for_each(
    work: Callable[[Settings, Target], T], settings: Settings, targets: list[Target]
) -> list[Result[T]]:
    """Do the work on every file, in order, and report the files that fail."""
    results = list(_with_progress(_map(partial(_attempt, work, settings), settings, targets), len(targets)))
    for result in results:
        if result.error:
            _say_error(result.path, result.error, result.trace)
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

    # Ctrl-C reaches the workers too. They finish the files in hand, and this process stops the run.
    pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        with _ctrl_c_deferred():
            results = pool.map(attempt, targets, chunksize=max(1, min(16, len(targets) // (workers * 8))))
        yield from results
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """A worker that is interrupted as it starts would print a traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def _with_progress(results: Iterator[T], total: int) -> Iterator[T]:
    due, is_shown = time.monotonic() + 0.5, False
    for done, result in enumerate(results, 1):
        if time.monotonic() > due and sys.stderr.isatty():
            print(f"\r{done}/{total} files", end="", file=sys.stderr, flush=True)
            due, is_shown = time.monotonic() + 0.1, True
        yield result
    if is_shown:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)

"""`owui-fix`: mend the findings that have a mechanical remedy."""

import argparse
import difflib
import io
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ..fixes.runner import fix_text
from ..lint import Unreadable, parse_source, printable
from ..plans.steps import UNSAFE
from ..python.source import Source
from ..settings import Settings
from .discovery import STDIN, Target, find_targets
from .documents import Document, read_documents, with_texts
from .files import decode, read_bytes, replace_bytes
from .reports import Report, reports_for
from .runs import CLEAN, FINDINGS, TROUBLE, count, display_path, for_each, run_command, say
from .terminal import paint


class Mended(NamedTuple):
    """What happened to one file."""

    extensions: int
    fixed: list[Report]
    remaining: list[Report]
    diff: str
    errors: list[str]


def _configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Fix Open WebUI extensions in place. A PATH is a file, a folder, a JSON export, "
        "or - for standard input to output."
    )
    parser.add_argument("--diff", action="store_true", help="print the changes, and write nothing")
    parser.add_argument(
        "--check", action="store_true", help="write nothing; exit with 1 if a file would change"
    )
    parser.add_argument(
        "--unsafe-fixes", action="store_true", help="also apply fixes that may change behaviour"
    )


def main(argv: Sequence[str] | None = None) -> int:
    return run_command("owui-fix", _configure, _run, argv)


def _writes(settings: Settings) -> bool:
    return not (settings.options.diff or settings.options.check)


def _mend(settings: Settings, target: Target) -> Mended:
    old = new = read_bytes(target.path)
    try:
        mended, text = _mend_text(settings, target, decode(old))
        new = text.encode()
    finally:
        # An editor replaces its buffer with the output, so even a refused text comes back.
        if target.path == STDIN and _writes(settings):
            sys.stdout.buffer.write(new)
    if new != old and target.path != STDIN and _writes(settings):
        replace_bytes(target.path, old, new)
    return mended


def _mend_text(settings: Settings, target: Target, text: str) -> tuple[Mended, str]:
    fixed, remaining, errors, extensions = [], [], [], 0
    changed: dict[Document, str] = {}
    for document in read_documents(display_path(settings, target), text):
        try:
            outcome = fix_text(
                document.text, partial(settings.findings, document.path), settings.options.unsafe_fixes
            )
            if target.is_named and not (outcome and (outcome.fixed or outcome.remaining)):
                parse_source(Source(document.text))
        except SyntaxError as error:
            errors.append(f"{document.name}: error: line {error.lineno}: SyntaxError: {error.msg}")
        except Unreadable as error:
            errors.append(f"{document.name}: error: {error}")
        else:
            if outcome:
                extensions += 1
                fixed += [Report(document.name, document.path, finding, "") for finding in outcome.fixed]
                remaining += reports_for(document, Source(outcome.text), outcome.remaining)
                changed |= {document: outcome.text} if outcome.fixed else {}
    diff = "".join(_diff(document, new) for document, new in changed.items()) if settings.options.diff else ""
    return Mended(extensions, fixed, remaining, diff, errors), with_texts(text, changed)


def _diff(document: Document, new: str) -> str:
    old_lines, new_lines = (io.StringIO(text, newline="\n").readlines() for text in (document.text, new))
    name = printable(document.name)
    name += "\t" if " " in name else ""  # `patch` would end the name at a space.
    lines = difflib.unified_diff(old_lines, new_lines, name, name)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _print_diff(diff: str) -> None:
    """Piped, it is exact, for `patch`. On a terminal, control characters are spelt out."""
    if sys.stdout.isatty():
        for line in diff.split("\n")[:-1]:
            print(paint(printable(line.removesuffix("\r").expandtabs(4)), line[:1]))
    else:
        sys.stdout.buffer.write(diff.encode(errors="backslashreplace"))


def _run(settings: Settings) -> int:
    for notice in settings.notices():
        say(f"owui-fix: {notice}")
    targets = find_targets(settings)
    results = for_each(_mend, settings, targets)
    files = [result.value for result in results if result.value]
    errors = [error for file in files for error in file.errors]
    for error in errors:
        say(error)
    _print_diff("".join(file.diff for file in files))
    has_failed = bool(errors) or any(result.error for result in results)
    if any(file.extensions for file in files):
        _summarise(files, _writes(settings))
    elif not has_failed:
        say(f"owui-fix: no Open WebUI extension found in {count(len(targets), 'file')}")
    is_unfinished = any(file.remaining or (file.fixed and not _writes(settings)) for file in files)
    return TROUBLE if has_failed else FINDINGS if is_unfinished else CLEAN


def _summarise(files: list[Mended], is_written: bool) -> None:
    verb = "fixed" if is_written else "would fix"
    for file in files:
        for name in dict.fromkeys(report.name for report in file.fixed):
            findings = [report.finding for report in file.fixed if report.name == name]
            codes = sorted(Counter(finding.code for finding in findings).items())
            notes = [f"; {finding.fix.note}" for finding in findings if finding.fix and finding.fix.note]
            counted = ", ".join(code if number == 1 else f"{code} x{number}" for code, number in codes)
            say(f"{name}: {verb} {counted}{''.join(notes[-1:])}")
        for report in file.remaining:
            if fix := report.finding.fix:
                why = "needs --unsafe-fixes" if fix.safety == UNSAFE else "has no fix"
                say(
                    f"{report.name}:{report.finding.line}: withheld: {report.finding.code} {why}: "
                    f"{fix.reason}"
                )
    fixed = [report for file in files for report in file.fixed]
    remaining = [report.finding for file in files for report in file.remaining]
    withheld = [finding for finding in remaining if finding.fix]
    unsafe = sum(finding.safety == UNSAFE for finding in withheld)
    say(
        f"{verb.capitalize()} {count(len(fixed), 'finding')} in "
        f"{count(len({report.path for report in fixed}), 'file')}; "
        f"{len(withheld)} withheld{f' ({unsafe} unsafe)' if unsafe else ''}; "
        f"{len(remaining)} remaining{' (see owui-check)' if remaining else ''}."
    )

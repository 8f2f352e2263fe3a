"""`owui-fix`: mend the findings that have a mechanical remedy."""

import argparse
import difflib
import io
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..fixes.runner import FixResult, fix_text
from ..lint import SYNTAX_ERROR, Finding, Unreadable, parse_source, printable
from ..options import BadSettings
from ..python.source import Source
from ..settings import Settings
from . import fix_summary
from .discovery import STDIN, Target, find_targets
from .documents import Document, Origin, read_documents, with_texts
from .files import decode, read_bytes, replace_bytes
from .reports import Report, reports_for, without_steps
from .runs import CLEAN, FINDINGS, TROUBLE, announce, count, display_path, for_each, run_command
from .streams import say, show, write
from .terminal import paint

if TYPE_CHECKING:
    from .upgrade import Upgrade


class Mended(NamedTuple):
    """What happened to one extension."""

    origin: Origin
    fixed: list[Finding]
    remaining: list[Report]
    hidden: int  # by the baseline
    diff: str  # only for --diff
    text: str  # only for --output-dir


class FileResult(NamedTuple):
    extensions: list[Mended]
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
    parser.add_argument(
        "--output-dir",
        metavar="DIR",
        help="write each changed extension to DIR/ID.py, and leave the input alone",
    )


def main(argv: Sequence[str] | None = None) -> int:
    return run_command("owui-fix", _configure, _run, argv)


def _run(settings: Settings) -> int:
    options = settings.options
    folder = options.output_dir
    if folder is not None and (not folder or (os.path.exists(folder) and not os.path.isdir(folder))):
        raise BadSettings(f"--output-dir needs a folder, and '{folder}' is not one")
    settings.baseline()  # A bad one is reported once, before any file is changed.
    announce("owui-fix", settings)
    targets = find_targets(settings)
    files = [result.value for result in for_each(_mend_file, settings, targets) if result.value]
    extensions = [extension for file in files for extension in file.extensions]
    errors = [error for file in files for error in file.errors]
    destinations: dict[Origin, str] = {}
    if folder and _writes(options):
        destinations, failures = _write_copies(folder, extensions)
        errors += failures
        extensions = [each for each in extensions if not each.fixed or each.origin in destinations]
    for error in errors:
        say(error)
    has_failed = bool(errors) or len(files) < len(targets)
    if options.diff:
        _print_diff("".join(extension.diff for extension in extensions))
    if extensions:
        _summarise(extensions, destinations, "fixed" if _writes(options) else "would fix")
    elif not has_failed:
        say(f"owui-fix: no Open WebUI extension found in {count(len(targets), 'file')}")
    if has_failed:
        return TROUBLE
    is_unfinished = any(each.remaining or (each.fixed and not _writes(options)) for each in extensions)
    return FINDINGS if is_unfinished else CLEAN


def _writes(options: argparse.Namespace) -> bool:
    return not (options.diff or options.check)


def _mend_file(settings: Settings, target: Target) -> FileResult:
    is_in_place = _writes(settings.options) and settings.options.output_dir is None
    old = new = read_bytes(target.path)
    try:
        result, text = _mend_text(settings, target, decode(old))
        new = text.encode()
    finally:
        # An editor replaces its buffer with the output, so even a refused text comes back.
        if is_in_place and target.path == STDIN:
            write(new)
    if is_in_place and target.path != STDIN and new != old:
        replace_bytes(target.path, old, new)
    return result


def _mend_text(settings: Settings, target: Target, text: str) -> tuple[FileResult, str]:
    extensions, errors = [], []
    changed: list[tuple[Document, str]] = []
    for document in read_documents(display_path(settings, target), text):
        try:
            finder = _finder(settings, document)
            result = fix_text(document.text, finder.find, settings.options.unsafe_fixes)
            # Text that does not parse may be too broken to be recognised as an extension.
            if result is None and target.is_named and settings.is_selected(document.path, SYNTAX_ERROR):
                parse_source(Source(document.text))
        except SyntaxError as error:
            errors.append(f"{document.name}: error: line {error.lineno}: SyntaxError: {error.msg}")
        except Unreadable as error:
            errors.append(f"{document.name}: error: {error}")
        else:
            if result and finder.review:
                extensions.append(_mended(settings.options, document, result, finder.review.hidden))
            if result and result.fixed:
                changed.append((document, result.text))
    return FileResult(extensions, errors), with_texts(text, changed)


class _AllFindings:
    """What to mend in one extension, where there is no upgrade to keep to."""

    def __init__(self, settings: Settings, document: Document) -> None:
        self._settings = settings
        self._document = document
        self.review = settings.review(document.path, document.source(), document.id)

    def find(self, source: Source) -> list[Finding] | None:
        if source.raw == self._document.text:
            return self.review and self.review.findings
        # Changed code has to be saved, and that renews the stored specs, so they no longer count.
        return self._settings.findings(self._document.path, source, self._document.id)


def _finder(settings: Settings, document: Document) -> "_AllFindings | Upgrade":
    if not settings.options.upgrade_from:
        return _AllFindings(settings, document)
    from .upgrade import Upgrade

    return Upgrade(settings, document)


def _mended(options: argparse.Namespace, document: Document, result: FixResult, hidden: int) -> Mended:
    return Mended(
        document.origin,
        fixed=[without_steps(finding) for finding in result.fixed],
        remaining=reports_for(document, Source(result.text), result.remaining),
        hidden=hidden,
        diff=_diff(document, result.text) if options.diff and result.fixed else "",
        text=result.text if options.output_dir and result.fixed else "",
    )


def _write_copies(folder: str, extensions: list[Mended]) -> tuple[dict[Origin, str], list[str]]:
    """Where each changed extension went, and the errors for those that could not be written."""
    from .output_folder import file_names, write_new

    # Unchanged ones take a name too, so that a file's name does not depend on which others changed.
    names = file_names(extension.origin for extension in extensions)
    destinations, errors = {}, []
    for extension in extensions:
        if extension.fixed:
            path = os.path.join(folder, names[extension.origin])
            try:
                write_new(path, extension.text)
                destinations[extension.origin] = path
            except Unreadable as error:
                errors.append(f"{path}: error: {error}")
    return destinations, errors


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
        lines = diff.split("\n")[:-1]
        show(paint(printable(line.removesuffix("\r").expandtabs(4)), line[:1]) for line in lines)
    else:
        write(diff.encode(errors="backslashreplace"))


def _summarise(extensions: list[Mended], destinations: dict[Origin, str], verb: str) -> None:
    changed = [extension for extension in extensions if extension.fixed]
    for extension in changed:
        line = fix_summary.fixed_line(str(extension.origin), extension.fixed, verb)
        destination = destinations.get(extension.origin)
        say(f"{line}; written to {destination}" if destination else line)
    remaining = [report for extension in extensions for report in extension.remaining]
    for line in fix_summary.withheld_lines(remaining):
        say(line)
    fixed = sum(len(extension.fixed) for extension in changed)
    files = len(destinations or {extension.origin.path for extension in changed})
    say(fix_summary.total_line(fixed, files, remaining, verb))
    if hidden := sum(extension.hidden for extension in extensions):
        say(f"Baseline: {hidden} hidden, and left alone; add --owui-baseline= to fix those too.")

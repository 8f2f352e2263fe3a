"""`owui-check`: the rules without flake8's own checks, and the model's view of a tool."""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from .. import manual
from ..lint import Unreadable
from ..preview import read_surface
from ..python.source import Source
from ..rules import RULES
from ..rules.base import SEVERITIES, nearest
from ..settings import BadSettings, Settings
from ..surface.specs import Surface
from . import terminal
from .discovery import Target, find_targets
from .documents import Document, read_documents
from .files import decode, read_bytes
from .formats import FORMATS, as_json
from .reports import Report, reports_for
from .runs import CLEAN, FINDINGS, TROUBLE, count, display_path, for_each, run_command, say

T = TypeVar("T")


def _configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Check Open WebUI extensions. A PATH is a file, a folder, a JSON export, or - for standard input."
    )
    parser.add_argument(
        "--format", choices=["full", *FORMATS], default="full", help="how to print (default: full)"
    )
    parser.add_argument(
        "--fail-on",
        choices=[*SEVERITIES, "never"],
        default=SEVERITIES[-1],
        help="the mildest severity that gives exit status 1 (default: any finding)",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--surface", action="store_true", help="show what the model is sent, instead of findings"
    )
    mode.add_argument("--explain", metavar="CODE", help="explain a rule, by its code or name")
    mode.add_argument("--list-rules", action="store_true", help="list all rules")


def main(argv: Sequence[str] | None = None) -> int:
    return run_command("owui-check", _configure, _run, argv)


def _run(settings: Settings) -> int:
    options = settings.options
    if options.explain is not None:
        return _explain(options.explain)
    if options.list_rules:
        for rule in RULES.values():
            print(f"{rule.code}  {rule.name:<28}{manual.traits(rule):<22}{rule.summary}")
        return CLEAN
    for notice in settings.notices():
        say(f"owui-check: {notice}")
    return _show_surface(settings) if options.surface else _show_findings(settings)


def _explain(wanted: str) -> int:
    by_name = {key.lower(): rule for rule in RULES.values() for key in (rule.code, rule.name)}
    if wanted.lower() not in by_name:
        meant = nearest(wanted, [rule.name for rule in RULES.values()])
        hint = f"did you mean '{meant}'?" if meant else "see 'owui-check --list-rules'"
        raise BadSettings(f"no rule has the code or name '{wanted}'; {hint}")
    print(manual.explain(by_name[wanted.lower()]))
    return CLEAN


def _each_document(
    examine: Callable[[Settings, Document], T | None], settings: Settings, target: Target
) -> tuple[dict[str, T], list[str]]:
    """What `examine` makes of each extension in a file, and the entries of an export that it cannot read."""
    found, errors = {}, []
    for document in read_documents(display_path(settings, target), decode(read_bytes(target.path))):
        try:
            if (value := examine(settings, document)) is not None:
                found[document.name] = value
        except Unreadable as error:
            errors.append(f"{document.name}: error: {error}")
    return found, errors


def _examine_all(
    examine: Callable[[Settings, Document], T | None], settings: Settings
) -> tuple[dict[str, T], bool]:
    targets = find_targets(settings)
    results = for_each(partial(_each_document, examine), settings, targets)
    values = [result.value for result in results if result.value]
    found = {name: value for by_name, _ in values for name, value in by_name.items()}
    errors = [error for _, errors in values for error in errors]
    for error in errors:
        say(error)
    has_failed = bool(errors) or any(result.error for result in results)
    if not found and not has_failed:
        say(f"owui-check: no Open WebUI extension found in {count(len(targets), 'file')}")
    return found, has_failed


def _reports(settings: Settings, document: Document) -> list[Report] | None:
    source = Source(document.text)
    findings = settings.findings(document.path, source)
    return None if findings is None else reports_for(document, source, findings)


def _show_findings(settings: Settings) -> int:
    options = settings.options
    found, has_failed = _examine_all(_reports, settings)
    reports = [report for reports in found.values() for report in reports]
    if options.format != "full":
        sys.stdout.write(FORMATS[options.format](reports))
    elif found:
        print(
            "\n".join(
                [
                    *(line for report in reports for line in terminal.full(report)),
                    terminal.summary(reports, len(found)),
                ]
            )
        )
    failing = () if options.fail_on == "never" else SEVERITIES[: SEVERITIES.index(options.fail_on) + 1]
    return (
        TROUBLE
        if has_failed
        else FINDINGS
        if any(r.finding.rule.severity in failing for r in reports)
        else CLEAN
    )


def _surface(settings: Settings, document: Document) -> Surface | None:
    return read_surface(Source(document.text), settings.server)


def _show_surface(settings: Settings) -> int:
    if settings.options.format not in ("full", "json"):
        raise BadSettings("--surface takes only --format full or json")
    found, has_failed = _examine_all(_surface, settings)
    if settings.options.format == "json":
        sys.stdout.write(as_json(found))
    else:
        print(
            "\n".join(
                line for name, surface in found.items() for line in terminal.surface_lines(name, surface)
            ),
            end="",
        )
    return TROUBLE if has_failed else CLEAN

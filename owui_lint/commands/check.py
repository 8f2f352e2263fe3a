"""`owui-check`: the rules without flake8's own checks, and the model's view of a tool."""

import argparse
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .. import manual
from ..lint import printable
from ..options import BadSettings
from ..rules import RULES
from ..rules.base import SEVERITIES, nearest
from ..server import versions
from ..settings import Settings
from . import terminal
from .consequences import as_stored, failed_save
from .documents import Document
from .examination import Examination, examine_all
from .formats import FORMATS, as_json
from .reports import Report, reports_for
from .runs import CLEAN, FINDINGS, TROUBLE, announce, run_command
from .streams import say, show, write

if TYPE_CHECKING:
    from ..surface.specs import Surface


class Checked(NamedTuple):
    """What is reported about one extension."""

    reports: list[Report]
    hidden: int = 0  # by the baseline
    stale: int = 0
    upgrade: str = ""  # its line in the overview


class _FixerFlag(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        flag = self.option_strings[0]
        command = "owui-fix" if flag == "--fix" else f"owui-fix {flag}"
        raise BadSettings(f"owui-check changes no file; run '{command}' on the same paths")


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
    mode.add_argument(
        "--statistics", action="store_true", help="count the findings by rule, instead of listing them"
    )
    mode.add_argument(
        "--write-baseline",
        metavar="FILE",
        help="record today's findings, for the setting owui-baseline to hide",
    )
    mode.add_argument("--explain", metavar="CODE", help="explain a rule, by its code or name")
    mode.add_argument("--list-rules", action="store_true", help="list all rules")
    for flag in ("--fix", "--unsafe-fixes", "--diff"):
        parser.add_argument(flag, action=_FixerFlag, nargs=0, help=argparse.SUPPRESS)


def main(argv: Sequence[str] | None = None) -> int:
    return run_command("owui-check", _configure, _run, argv)


def _run(settings: Settings) -> int:
    options = settings.options
    if options.explain is not None:
        return _explain(options.explain)
    if options.list_rules:
        width = max(len(rule.name) for rule in RULES.values())
        show(
            f"{rule.code}  {rule.name:<{width}}  {manual.traits(rule):<22}{rule.summary}"
            for rule in RULES.values()
        )
        return CLEAN
    _refuse_clashes(options)
    announce("owui-check", settings)
    if options.surface:
        return _show_surface(settings)
    if options.write_baseline is not None:
        from .adoption import write_baseline

        return write_baseline(settings)
    return _show_findings(settings)


def _refuse_clashes(options: argparse.Namespace) -> None:
    if options.surface and options.format not in ("full", "json"):
        raise BadSettings("--surface takes only --format full or json")
    if options.statistics and options.format not in ("full", "concise", "json"):
        raise BadSettings("--statistics takes only --format full, concise or json")
    if options.upgrade_from and (options.surface or options.write_baseline is not None):
        raise BadSettings("--upgrade-from goes with neither --surface nor --write-baseline")
    if options.write_baseline in ("", "-"):
        raise BadSettings("--write-baseline needs the name of a file")


def _explain(wanted: str) -> int:
    by_name = {key.lower(): rule for rule in RULES.values() for key in (rule.code, rule.name)}
    if wanted.lower() not in by_name:
        meant = nearest(wanted, [rule.name for rule in RULES.values()])
        hint = f"did you mean '{meant}'?" if meant else "see 'owui-check --list-rules'"
        raise BadSettings(f"no rule has the code or name '{wanted}'; {hint}")
    write(f"{manual.explain(by_name[wanted.lower()])}\n")
    return CLEAN


def _check(settings: Settings, document: Document) -> Checked | None:
    options = settings.options
    source = document.source()
    shows_fixes = options.statistics or options.format in ("full", "json")
    review = settings.review(document.path, source, document.id, with_fixes=shows_fixes)
    if review is None:
        return None
    findings = review.findings
    if document.id is not None:
        findings = as_stored(document, findings, failed_save(findings))
    return Checked(reports_for(document, source, findings), review.hidden, review.stale)


def _check_upgrade(settings: Settings, document: Document) -> Checked | None:
    from .upgrade import Upgrade

    upgrade = Upgrade(settings, document)
    review = upgrade.review
    if review is None:
        # If a server has stored it, silence would pass for a clean bill.
        missed = Checked([], upgrade="not checked: it does not look like an extension")
        return None if document.id is None else missed
    findings = as_stored(document, upgrade.changes, failed_save(review.findings))
    overview = upgrade.overview() if settings.options.format == "full" else ""
    return Checked(reports_for(document, document.source(), findings), review.hidden, review.stale, overview)


def _show_findings(settings: Settings) -> int:
    options = settings.options
    settings.baseline()  # A bad one is reported once, before any file is read.
    run = examine_all(_check_upgrade if options.upgrade_from else _check, settings)
    reports = [report for checked in run.found.values() for report in checked.reports]
    about_baseline = _baseline_summary(settings, run)
    if options.format == "full":
        show([*_for_people(settings, run, reports), *about_baseline])
    else:
        write(_for_programs(options, reports))
        for line in about_baseline:
            say(line)
    if run.has_failed:
        return TROUBLE
    failing = () if options.fail_on == "never" else SEVERITIES[: SEVERITIES.index(options.fail_on) + 1]
    return FINDINGS if any(report.finding.rule.severity in failing for report in reports) else CLEAN


def _for_people(settings: Settings, run: Examination[Checked], reports: list[Report]) -> Iterator[str]:
    if not run.found:
        return
    options = settings.options
    summary = terminal.summary(reports, len(run.found))
    if options.upgrade_from:
        yield from terminal.overview(
            {printable(str(origin)): each.upgrade for origin, each in run.found.items()}
        )
        summary = f"From {versions.show(options.upgrade_from)} to {versions.show(settings.server)}: {summary}"
    if options.statistics:
        from . import statistics

        yield from statistics.table(statistics.by_rule(reports))
    else:
        for report in reports:
            yield from terminal.full(report)
    yield summary


def _for_programs(options: argparse.Namespace, reports: list[Report]) -> str:
    if not options.statistics:
        return FORMATS[options.format](reports)
    from . import statistics

    rows = statistics.by_rule(reports)
    return (
        as_json(rows) if options.format == "json" else "".join(f"{row}\n" for row in statistics.table(rows))
    )


def _baseline_summary(settings: Settings, run: Examination[Checked]) -> list[str]:
    baseline = settings.baseline()
    if baseline is None:
        return []
    from .adoption import stale_in_gone_files

    hidden = sum(checked.hidden for checked in run.found.values())
    stale = sum(checked.stale for checked in run.found.values()) + stale_in_gone_files(
        settings, baseline, run
    )
    advice = ", which --write-baseline drops" if stale else ""
    return [f"Baseline: {hidden} hidden, {stale} stale{advice}."]


def _surface(settings: Settings, document: Document) -> "Surface | None":
    from ..preview import read_surface

    return read_surface(document.source(), settings.server)


def _show_surface(settings: Settings) -> int:
    run = examine_all(_surface, settings)
    found = {str(origin): surface for origin, surface in run.found.items()}
    if settings.options.format == "json":
        write(as_json(found))
    else:
        show(line for name, surface in found.items() for line in terminal.surface_lines(name, surface))
    return TROUBLE if run.has_failed else CLEAN

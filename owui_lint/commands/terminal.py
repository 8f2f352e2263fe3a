"""Output for people."""

import os
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..lint import printable
from ..plans.steps import SAFE, UNSAFE
from ..rules.base import CONVENTION, ERROR, SEVERITIES, WARNING
from .reports import Report
from .runs import count

if TYPE_CHECKING:
    from ..surface.specs import Surface

WIDTH = 120

_COLOURS = {
    ERROR: "1;31",
    WARNING: "1;33",
    CONVENTION: "1;36",
    "strong": "1",
    "faint": "2",
    "+": "32",
    "-": "31",
}


def paint(text: str, style: str) -> str:
    has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if has_colour and style in _COLOURS else text


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text
    )


def full(report: Report) -> Iterator[str]:
    finding, severity = report.finding, report.finding.rule.severity
    place = printable(f"{report.name}:{finding.line}:{finding.column}:")
    yield f"{paint(place, 'strong')} {paint(f'{finding.code} {severity}', severity)}: {finding.description}"
    line, start = report.excerpt, finding.column - 1
    end = finding.end_column - 1 if finding.end_line == finding.line else len(line)
    # A very long line is cut to a window around the finding.
    left = 0 if start < WIDTH - 20 else start - 40
    right = left + WIDTH
    before = ("..." if left else "") + _shown(line[left:start])
    marked = _shown(line[start : min(end, right)])
    after = _shown(line[end:right]) + ("..." if len(line) > right else "")
    gutter = " " * len(str(finding.line))
    yield f"  {paint(f'{finding.line} |', 'faint')} {before}{marked}{after}"
    yield (
        f"  {paint(f'{gutter} |', 'faint')} "
        f"{' ' * _width(before)}{paint('^' * max(_width(marked), 1), severity)}"
    )
    yield f"  {gutter} remedy: {finding.remedy}"
    if finding.fix:
        how = {SAFE: "safe, with owui-fix", UNSAFE: "unsafe, with owui-fix --unsafe-fixes", None: "none"}[
            finding.safety
        ]
        yield f"  {gutter} fix: {how}{f' ({printable(finding.fix.reason)})' if finding.fix.reason else ''}"
    yield ""


def summary(reports: list[Report], extensions: int) -> str:
    if not reports:
        return f"No findings in {count(extensions, 'extension')}."
    severities = Counter(report.finding.rule.severity for report in reports)
    safeties = Counter(report.finding.safety for report in reports)
    parts = ", ".join(
        count(severities[severity], severity) for severity in SEVERITIES if severities[severity]
    )
    fixes = [f"{safeties[SAFE]} fixable with owui-fix"] if safeties[SAFE] else []
    fixes += [f"{safeties[UNSAFE]} with owui-fix --unsafe-fixes"] if safeties[UNSAFE] else []
    return f"{parts} in {count(extensions, 'extension')}{'; ' if fixes else ''}{', '.join(fixes)}."


def overview(verdicts: dict[str, str]) -> Iterator[str]:
    """A line for each extension, by its name."""
    column = min(max(map(_width, verdicts)), WIDTH // 2)
    for name, verdict in verdicts.items():
        yield f"{paint(f'{name}:', 'strong')}{' ' * (column - _width(name))} {verdict}"
    yield ""


def surface_lines(name: str, surface: "Surface") -> Iterator[str]:
    from ..surface.listing import describe

    title = surface["frontmatter"].get("title")
    yield paint(printable(f"{name} ({title})" if title else name), "strong")
    for spec in surface["tools"]:
        yield from (f"  {_shown(line)}".rstrip() for line in describe(spec))
    for doubt in surface["unknown"]:
        yield (
            f"  {paint('unknown', WARNING)}: {printable(doubt['tool'] or 'the set of tools')}: "
            f"{printable(doubt['reason'])}"
        )
    if not (surface["tools"] or surface["unknown"]):
        yield "  (offers no tools)"
    yield ""

"""What `owui-fix` says about its work."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ..lint import Finding
from ..plans.steps import UNSAFE
from .reports import Report
from .runs import count

# With more withheld fixes than this, they are counted by reason.
MOST_LISTED = 10
_MOST_REASONS = 3  # for each rule


def fixed_line(name: str, findings: list[Finding], verb: str) -> str:
    codes = sorted(Counter(finding.code for finding in findings).items())
    counted = ", ".join(code if number == 1 else f"{code} x{number}" for code, number in codes)
    notes = dict.fromkeys(finding.fix.note for finding in findings if finding.fix and finding.fix.note)
    return "; ".join([f"{name}: {verb} {counted}", *notes])


def withheld_lines(remaining: list[Report]) -> Iterator[str]:
    withheld = [(report, report.finding.fix.reason) for report in remaining if report.finding.fix]
    if len(withheld) <= MOST_LISTED:
        for report, reason in withheld:
            yield f"{report.name}:{report.finding.line}: withheld: {_obstacle(report.finding)}: {reason}"
        return
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    for report, reason in withheld:
        reasons[_obstacle(report.finding)][reason] += 1
    yield "Withheld, by reason (owui-check shows each one):"
    for obstacle, counts in sorted(reasons.items()):
        commonest = counts.most_common(_MOST_REASONS)
        for reason, number in commonest:
            yield f"{number:>5}  {obstacle}: {reason}"
        if others := len(counts) - len(commonest):
            rest = counts.total() - sum(number for _, number in commonest)
            yield f"{rest:>5}  {obstacle}, for {count(others, 'other reason')}"


def _obstacle(finding: Finding) -> str:
    return f"{finding.code} {'needs --unsafe-fixes' if finding.safety == UNSAFE else 'has no fix'}"


def total_line(fixed: int, files: int, remaining: list[Report], verb: str) -> str:
    withheld = sum(report.finding.fix is not None for report in remaining)
    unsafe = sum(report.finding.safety == UNSAFE for report in remaining)
    return (
        f"{verb.capitalize()} {count(fixed, 'finding')} in {count(files, 'file')}; "
        f"{withheld} withheld{f' ({unsafe} unsafe)' if unsafe else ''}; "
        f"{len(remaining)} remaining{' (see owui-check)' if remaining else ''}."
    )

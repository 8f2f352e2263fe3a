"""`--statistics`: findings counted by rule."""

from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from ..plans.steps import SAFE, UNSAFE
from ..rules import RULES
from .reports import Report


class RuleCount(TypedDict):
    code: str
    name: str
    severity: str
    count: int
    safe: int  # how many have a safe fix
    unsafe: int


def by_rule(reports: list[Report]) -> list[RuleCount]:
    """The commonest first."""
    totals = Counter(report.finding.code for report in reports)
    fixes = Counter((report.finding.code, report.finding.safety) for report in reports)
    return [
        RuleCount(
            code=code,
            name=RULES[code].name,
            severity=RULES[code].severity,
            count=totals[code],
            safe=fixes[code, SAFE],
            unsafe=fixes[code, UNSAFE],
        )
        for code in sorted(totals, key=lambda code: (-totals[code], code))
    ]


def table(rows: list[RuleCount]) -> Iterator[str]:
    name_width = max((len(row["name"]) for row in rows), default=0)
    for row in rows:
        fixes = [f"{row['safe']} fixable"] if row["safe"] else []
        if row["unsafe"]:
            fixes.append(f"{row['unsafe']} {'more' if fixes else 'fixable'} with --unsafe-fixes")
        rule = f"{row['code']}  {row['name']:<{name_width}}  {row['severity']:<10}"
        yield f"{row['count']:>5}  {rule}  {', '.join(fixes)}".rstrip()

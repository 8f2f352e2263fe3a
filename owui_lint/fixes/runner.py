"""Fix a text in passes until nothing changes, and compile the result before anyone sees it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..lint import SYNTAX_ERROR, Finding, Unreadable
from ..plans.steps import SAFE, UNSAFE, Fix, Withheld
from ..python.source import BOM, Source, compile_error
from .splice import Batch, splice

MAX_PASSES = 100

Find = Callable[[Source], list[Finding] | None]


class Outcome(NamedTuple):
    text: str
    fixed: list[Finding]
    remaining: list[Finding]


def apply(source: Source, findings: Sequence[Finding]) -> tuple[str, list[Finding]]:
    """Apply the fixes that do not clash, and say which. Raises Withheld if the result is not sound."""
    batch = Batch()
    applied = [finding for finding in findings if finding.fix and batch.add(finding.fix.steps)]
    text = splice(source, batch.steps)
    if error := compile_error(text.removeprefix(BOM)):
        raise Withheld(f"the result would not compile ({getattr(error, 'msg', error)})")
    return text, applied


def fix_text(text: str, find: Find, unsafe: bool) -> Outcome | None:
    """None if the text is not an extension."""
    source = Source(text)
    findings = find(source)
    if findings is None:
        return None
    for finding in findings:
        if finding.code == SYNTAX_ERROR:
            raise Unreadable(f"line {finding.line}: {finding.description}")
    allowed = (SAFE, UNSAFE) if unsafe else (SAFE,)
    fixed: list[Finding] = []
    refused: dict[tuple[str, str], str] = {}
    for _ in range(MAX_PASSES):
        wanted = [f for f in findings if f.safety in allowed and (f.code, f.message) not in refused]
        if not wanted:
            break
        text, applied = _apply_sound(source, wanted, refused)
        if applied:
            fixed += applied
            source = Source(text)
            findings = find(source) or []
    remaining = [
        f._replace(fix=Fix("", (), why)) if (why := refused.get((f.code, f.message))) else f for f in findings
    ]
    return Outcome(source.raw, fixed, remaining)


def _apply_sound(
    source: Source, findings: list[Finding], refused: dict[tuple[str, str], str]
) -> tuple[str, list[Finding]]:
    """Where a batch fails, halve it until the fixes at fault are found. The next pass goes without them."""
    try:
        text, applied = apply(source, findings)
        if text == source.raw:
            raise Withheld("the fix would change nothing")
        return text, applied
    except Withheld as reason:
        if len(findings) == 1:
            refused[findings[0].code, findings[0].message] = str(reason)
            return source.raw, []
    middle = len(findings) // 2
    halves = [_apply_sound(source, half, refused) for half in (findings[:middle], findings[middle:])]
    return max(halves, key=lambda half: len(half[1]))

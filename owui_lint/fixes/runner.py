"""Fix a text in passes until nothing changes, and compile the result before anyone sees it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..lint import SYNTAX_ERROR, Finding, Unreadable
from ..plans.steps import SAFE, UNSAFE, Fix, Withheld
from ..python.source import BOM, Source, compile_error
from .splice import Batch, splice

MAX_PASSES = 100

Find = Callable[[Source], list[Finding] | None]


class FixResult(NamedTuple):
    text: str
    fixed: list[Finding]
    remaining: list[Finding]


def apply(source: Source, findings: Sequence[Finding]) -> tuple[str, list[Finding]]:
    """Apply the fixes that do not clash, and say which. Raises Withheld if the result is not sound."""
    batch = Batch()
    applied = [finding for finding in findings if finding.fix and batch.add(finding.fix)]
    text = splice(source, batch.steps)
    if text == source.raw:
        raise Withheld("the fix would change nothing")
    if error := compile_error(text.removeprefix(BOM)):
        raise Withheld(f"the result would not compile ({getattr(error, 'msg', error)})")
    return text, applied


def fix_text(text: str, find: Find, unsafe: bool) -> FixResult | None:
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
    for _ in range(MAX_PASSES):
        wanted = [finding for finding in findings if finding.safety in allowed]
        if not wanted:
            break
        attempt = _Pass(source)
        text, applied = attempt.apply_sound(wanted)
        if not applied:
            findings = [attempt.with_refusal(finding) for finding in findings]
            break
        fixed += applied
        source = Source(text)
        findings = find(source) or []
    return FixResult(source.raw, fixed, findings)


class _Pass:
    """One attempt at the findings of one text."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._refusals: dict[int, str] = {}  # by the identity of the finding

    def apply_sound(self, findings: list[Finding]) -> tuple[str, list[Finding]]:
        """Where a batch fails, halve it until the fixes at fault are found, and go on without them."""
        try:
            return apply(self._source, findings)
        except Withheld as reason:
            if len(findings) == 1:
                self._refusals[id(findings[0])] = str(reason)
                return self._source.raw, []
        middle = len(findings) // 2
        first_text, first = self.apply_sound(findings[:middle])
        second_text, second = self.apply_sound(findings[middle:])
        if not first:
            return second_text, second
        try:
            return apply(self._source, first + second) if second else (first_text, first)
        except Withheld:
            return first_text, first  # The next pass sees whether the others still fit.

    def with_refusal(self, finding: Finding) -> Finding:
        reason = self._refusals.get(id(finding))
        return finding._replace(fix=Fix.withheld(reason)) if reason else finding

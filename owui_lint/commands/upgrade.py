"""`--upgrade-from`: the findings that come with the target release, and what it takes to mend them."""

from enum import Enum
from functools import cached_property

from ..baseline import matching
from ..baseline.store import Entry
from ..findings import Outcome
from ..fixes.runner import fix_text
from ..lint import Finding, lint, narrowed, tree_of
from ..plans.steps import SAFE, UNSAFE
from ..python.source import Source
from ..rules.base import ERROR
from ..server.versions import NEWEST
from ..settings import Settings
from .consequences import STALE_SPECS, consequence, failed_save
from .documents import Document
from .runs import count

# A fault that both releases have is the upgrade's doing only if it gets graver.
_GRAVITY = {
    Outcome.WORKS_TODAY: -1,
    Outcome.RAISES: 1,
    Outcome.CALL_FAILS: 2,
    Outcome.EVERY_CHAT_FAILS: 3,
    Outcome.SAVE_FAILS: 3,
}


class Verdict(Enum):
    FINE = "fine"
    SAFE_FIXES = "mended by owui-fix"
    UNSAFE_FIXES = "mended by owui-fix --unsafe-fixes"
    PERSON = "needs a person"
    UNPARSED = "not checked: it does not parse"


class Upgrade:
    """What the upgrade does to one extension."""

    def __init__(self, settings: Settings, document: Document) -> None:
        self._settings = settings
        self._document = document
        self._source = document.source()
        self._tree = tree_of(self._source)
        # All that the target release gives. None if it is not an extension.
        self.review = settings.review(document.path, self._source, document.id, self._tree)
        findings = self.review.findings if self.review else []
        before = self._gravity_before({finding.code for finding in findings}) if findings else {}

        def is_change(place: Finding) -> bool:
            return _place(place) not in before or before[_place(place)] < _GRAVITY.get(place.outcome, 0)

        self.changes = narrowed(findings, is_change)
        self._unchanged = narrowed(findings, lambda place: not is_change(place))

    def _gravity_before(self, codes: set[str]) -> dict[tuple[str, int, int], int]:
        old_release = min(self._settings.options.upgrade_from, NEWEST)
        findings = lint(self._source, old_release, codes.__contains__, self._tree, with_fixes=False) or []
        return {_place(place): _GRAVITY.get(place.outcome, 0) for f in findings for place in f.places}

    def find(self, source: Source) -> list[Finding] | None:
        """The findings to mend, for the fixer.

        Fixed code is no longer written for the old release, so comparing releases again would mislead. All
        that was not there at the start counts, and so a fault that one fix uncovers is mended by the next.
        """
        if source.raw == self._source.raw:
            return self.review and self.changes
        tree = tree_of(source)
        review = self._settings.review(self._document.path, source, self._document.id, tree)
        return review and matching.compare(source, tree, review.findings, self._unchanged_entries).new

    @cached_property
    def _unchanged_entries(self) -> list[Entry]:
        return matching.record(self._source, self._tree, self._unchanged)

    def overview(self) -> str:
        state = "" if self._document.is_active else " (inactive)"
        return "; ".join([f"{self._verdict().value}{state}", *self._remarks()])

    def _verdict(self) -> Verdict:
        """The fixes are tried, since one may leave work behind or make another needless."""
        if self._tree is None:
            return Verdict.UNPARSED
        if not self.changes:
            return Verdict.FINE
        text, remaining = self._source.raw, self.changes
        for safety, verdict in ((SAFE, Verdict.SAFE_FIXES), (UNSAFE, Verdict.UNSAFE_FIXES)):
            if any(finding.safety == safety for finding in remaining):
                result = fix_text(text, self.find, unsafe=safety == UNSAFE)
                if result:
                    text, remaining = result.text, result.remaining
                if not remaining:
                    return verdict
        return Verdict.PERSON

    def _remarks(self) -> list[str]:
        """What an admin must not miss among the findings."""
        found = []
        if failure := failed_save(self.changes):
            found.append(f"as it stands, {consequence(self._document, failure)}")
        elif self.changes and all(finding.code == STALE_SPECS for finding in self.changes):
            found.append("its next save will fail" if failed_save(self._unchanged) else "save it again")
        if errors := sum(finding.rule.severity == ERROR for finding in self._unchanged):
            found.append(f"{count(errors, 'error')} that it has today will stay")
        if self.review and self.review.hidden:
            found.append(f"not counting {count(self.review.hidden, 'finding')} that the baseline hides")
        return found


def _place(finding: Finding) -> tuple[str, int, int]:
    """Both releases judge the same text, so a position is identity enough."""
    return finding.code, finding.line, finding.column

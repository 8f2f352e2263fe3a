"""What a failing save means for an extension that a server has already stored."""

from ..findings import Outcome
from ..lint import Finding
from .documents import Document

STALE_SPECS = "OWU020"


def failed_save(findings: list[Finding]) -> Finding | None:
    return next((finding for finding in findings if finding.outcome is Outcome.SAVE_FAILS), None)


def consequence(document: Document, kind: str) -> str:
    """Saving a function only loads it, so what stops its save also stops it where it is stored."""
    if kind in ("Tools", ""):
        return "the next save of this tool will fail" if kind else "the next save will fail"
    name = kind.lower()
    if not document.is_active:
        return f"this {name} will fail to load once it is switched on"
    unfiltered = ", so chats go on unfiltered" if kind == "Filter" else ""
    return f"this {name} will fail to load and the server will switch it off{unfiltered}"


def as_stored(document: Document, findings: list[Finding], failure: Finding | None) -> list[Finding]:
    """`failure` stops the save. It need not be among `findings`, which may be only those of an upgrade."""
    if failure is None:
        return findings
    amended = []
    for finding in findings:
        if finding.outcome is Outcome.SAVE_FAILS:
            finding = finding._replace(
                description=f"{finding.description} ({consequence(document, finding.kind)})"
            )
        elif finding.code == STALE_SPECS:
            first = f"the next save will fail, so first mend {failure.code} on line {failure.line}"
            finding = finding._replace(remedy=f"{first}, then {finding.remedy}")
        amended.append(finding)
    return amended

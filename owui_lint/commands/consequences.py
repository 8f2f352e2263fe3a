"""What a failing save means for an extension that a server has already stored."""

from ..findings import Outcome
from ..lint import Finding
from ..server.loader import ENTRY_CLASSES
from .documents import Document

STALE_SPECS = "OWU020"

# These rules' faults can wait until a tool's specs are built, which no chat does.
_ABOUT_SPECS = ("OWU011", "OWU2", "OWU3")


def failed_save(findings: list[Finding]) -> Finding | None:
    return next((finding for finding in findings if finding.outcome is Outcome.SAVE_FAILS), None)


def consequence(document: Document, failure: Finding) -> str:
    """A save loads the code, so most of what stops a save also stops the code that is stored."""
    kind = failure.kind
    if kind not in ENTRY_CLASSES or (kind == "Tools" and failure.code.startswith(_ABOUT_SPECS)):
        return "its next save will fail"
    if kind == "Tools":
        return "this tool will fail to load, in a chat as at its next save"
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
                description=f"{finding.description} ({consequence(document, finding)})"
            )
        elif finding.code == STALE_SPECS:
            first = f"the next save will fail, so first mend {failure.code} on line {failure.line}"
            finding = finding._replace(remedy=f"{first}, then {finding.remedy}")
        amended.append(finding)
    return amended

"""A finding with all that an output format needs, and no more."""

from typing import NamedTuple

from ..lint import Finding
from ..python.source import Source
from .documents import Document


class Report(NamedTuple):
    name: str  # the path, with `#id` for an entry of an export
    path: str
    finding: Finding
    excerpt: str

    @property
    def concise(self) -> str:
        finding = self.finding
        return f"{self.name}:{finding.line}:{finding.column}: {finding.code} {finding.message}"


def without_steps(finding: Finding) -> Finding:
    """The edits and the later places would cross between processes for nothing."""
    return finding._replace(fix=finding.fix and finding.fix.without_steps(), repeats=())


def reports_for(document: Document, source: Source, findings: list[Finding]) -> list[Report]:
    return [
        Report(document.name, document.path, without_steps(f), source.lines[f.line - 1]) for f in findings
    ]

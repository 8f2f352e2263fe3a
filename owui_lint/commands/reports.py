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


def reports_for(document: Document, source: Source, findings: list[Finding]) -> list[Report]:
    # One step shows that there is a fix. The rest would cross between processes for nothing.
    light = [f._replace(fix=f.fix._replace(steps=f.fix.steps[:1])) if f.fix else f for f in findings]
    return [Report(document.name, document.path, f, source.lines[f.line - 1]) for f in light]

"""Output for programs. Each format escapes the author's text in its own way."""

import json
import os
from collections import Counter
from collections.abc import Callable
from typing import Any

from .. import __version__, manual
from ..lint import Finding, printable
from ..rules import RULES
from ..rules.base import CONVENTION, ERROR, WARNING
from .reports import Report
from .streams import inert


def as_json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


def concise(reports: list[Report]) -> str:
    return "".join(f"{inert(printable(report.concise))}\n" for report in reports)


def plain_json(reports: list[Report]) -> str:
    def entry(name: str, finding: Finding) -> dict[str, object]:
        return {
            "path": name,
            **{key: getattr(finding, key) for key in ("line", "column", "end_line", "end_column", "code")},
            "name": finding.rule.name,
            "severity": finding.rule.severity,
            "message": finding.message,
            "fix": finding.safety,
        }

    return as_json([entry(report.name, report.finding) for report in reports])


def _in_repository(report: Report) -> tuple[str, Finding]:
    """CI marks lines of real files. An export's finding goes on its first line, and names its own place."""
    path, finding = report.path, report.finding
    if os.path.isabs(path) and path.startswith(os.path.join(os.getcwd(), "")):
        path = os.path.relpath(path)
    if report.name != report.path:
        place = f"{printable(report.name.removeprefix(report.path + '#'))}, line {finding.line}"
        finding = finding._replace(
            line=1, column=1, end_line=1, end_column=1, description=f"{place}: {finding.description}"
        )
    return os.path.normpath(path).replace(os.sep, "/"), finding


def github(reports: list[Report]) -> str:
    def escaped(text: str, special: str) -> str:
        return "".join(f"%{ord(char):02X}" if char in special else char for char in text)

    lines = []
    for path, finding in map(_in_repository, reports):
        level = {ERROR: "error", WARNING: "warning", CONVENTION: "notice"}[finding.rule.severity]
        place = f"line={finding.line},endLine={finding.end_line}"
        if finding.line == finding.end_line:
            place += f",col={finding.column},endColumn={finding.end_column}"
        file, message = escaped(path, "%\r\n:,"), escaped(finding.message, "%\r\n")
        lines.append(f"::{level} file={file},{place},title={finding.code} {finding.rule.name}::{message}\n")
    return "".join(lines)


def gitlab(reports: list[Report]) -> str:
    import hashlib

    issues = []
    seen: Counter[str] = Counter()
    for report in reports:
        path, finding = _in_repository(report)
        # Without line numbers, a finding keeps its identity when code above it moves.
        identity = json.dumps(
            [path, report.name.removeprefix(report.path), finding.code, report.excerpt.strip()]
        )
        seen[identity] += 1
        issues.append(
            {
                "description": finding.message,
                "check_name": finding.code,
                "fingerprint": hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest(),
                "severity": {ERROR: "major", WARNING: "minor", CONVENTION: "info"}[finding.rule.severity],
                "location": {"path": path, "lines": {"begin": finding.line}},
            }
        )
    return as_json(issues)


def _sarif_message(text: str) -> dict[str, str]:
    """In SARIF, `{0}` is a placeholder and `[text](target)` a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "\\](")}


def sarif(reports: list[Report]) -> str:
    from pathlib import Path
    from urllib.parse import quote

    levels = {ERROR: "error", WARNING: "warning", CONVENTION: "note"}
    codes = sorted({report.finding.code for report in reports})
    rules = [
        {
            "id": rule.code,
            "name": rule.name,
            "shortDescription": _sarif_message(rule.summary),
            "fullDescription": _sarif_message(rule.explanation),
            "help": _sarif_message(manual.explain(rule)),
            "defaultConfiguration": {"level": levels[rule.severity]},
        }
        for rule in map(RULES.__getitem__, codes)
    ]

    def result(path: str, finding: Finding) -> dict[str, Any]:
        region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), finding[:4], strict=True))
        uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
        return {
            "ruleId": finding.code,
            "ruleIndex": codes.index(finding.code),
            "level": levels[finding.rule.severity],
            "message": _sarif_message(finding.message),
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        }

    run = {
        "tool": {"driver": {"name": "flake8-owui", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [result(*_in_repository(report)) for report in reports],
    }
    return as_json(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    )


FORMATS: dict[str, Callable[[list[Report]], str]] = {
    "concise": concise,
    "json": plain_json,
    "github": github,
    "gitlab": gitlab,
    "sarif": sarif,
}

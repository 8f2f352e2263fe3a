"""Diagnostics, code actions and hovers for one buffer."""

import re
from collections.abc import Iterator
from contextlib import suppress

from lsprotocol import types

from .. import manual
from ..fixes.runner import apply, fix_text
from ..fixes.suppression import suppressed
from ..lint import Finding, Unreadable
from ..plans.steps import SAFE, Withheld
from ..preview import read_surface, tool_at
from ..rules.base import CONVENTION, ERROR, WARNING
from ..surface.listing import describe
from .buffers import Buffer

SOURCE = "owui"
FIX_ALL = "source.fixAll.owui"

_SEVERITIES = {
    ERROR: types.DiagnosticSeverity.Error,
    WARNING: types.DiagnosticSeverity.Warning,
    CONVENTION: types.DiagnosticSeverity.Information,
}


def _diagnostic(buffer: Buffer, finding: Finding) -> types.Diagnostic:
    severity = _SEVERITIES[finding.rule.severity]
    return types.Diagnostic(buffer.range(finding), finding.message, severity, finding.code, source=SOURCE)


def diagnostics(buffer: Buffer) -> list[types.Diagnostic]:
    return [_diagnostic(buffer, finding) for finding in buffer.findings]


def code_actions(buffer: Buffer, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    def is_wanted(kind: str) -> bool:
        return not params.context.only or any(
            f"{kind}.".startswith(f"{only}.") for only in params.context.only
        )

    def action(
        title: str, kind: str, text: str, finding: Finding | None = None, is_preferred: bool = False
    ) -> types.CodeAction:
        edit = types.WorkspaceEdit(changes={params.text_document.uri: [buffer.edit(text)]})
        solved = [_diagnostic(buffer, finding)] if finding else None
        return types.CodeAction(title, kind, solved, is_preferred, edit=edit)

    quick_fix = types.CodeActionKind.QuickFix.value
    first, last = params.range.start.line + 1, params.range.end.line + 1
    nearby = (
        [f for f in buffer.findings if f.line <= last and first <= f.end_line] if is_wanted(quick_fix) else []
    )
    for finding in nearby:
        if finding.fix and finding.safety:
            label = "" if finding.safety == SAFE else f" (unsafe: {finding.fix.reason})"
            with suppress(Withheld):
                text, _ = apply(buffer.source, [finding])
                yield action(
                    f"{finding.code}: {finding.fix.title}{label}", quick_fix, text, finding, not label
                )
    for finding in {(finding.code, finding.line): finding for finding in nearby}.values():
        if commented := suppressed(buffer.source, finding):
            yield action(f"{finding.code}: Suppress with # noqa", quick_fix, commented, finding)
    if is_wanted(FIX_ALL) and any(finding.safety == SAFE for finding in buffer.findings):
        with suppress(Unreadable):
            outcome = fix_text(buffer.source.raw, buffer.find, unsafe=False)
            if outcome and outcome.fixed:
                yield action("Apply all safe OWU fixes", FIX_ALL, outcome.text)


def hover(buffer: Buffer, position: types.Position) -> types.Hover | None:
    here = [f for f in buffer.findings if buffer.range(f).start <= position <= buffer.range(f).end]
    parts = [manual.explain(rule) for rule in dict.fromkeys(finding.rule for finding in here)]
    with suppress(Unreadable):
        parts += filter(None, [_models_view(buffer, position.line + 1)])
    return (
        types.Hover(types.MarkupContent(types.MarkupKind.Markdown, "\n\n---\n\n".join(parts)))
        if parts
        else None
    )


def _models_view(buffer: Buffer, line: int) -> str | None:
    server = buffer.settings.server
    name = tool_at(buffer.source, line, server)
    surface = read_surface(buffer.source, server) if name else None
    if not surface:
        return None
    lines = [line for spec in surface["tools"] if spec["name"] == name for line in describe(spec)]
    lines += [f"unknown: {doubt['reason']}" for doubt in surface["unknown"] if doubt["tool"] in (name, None)]
    text = "\n".join(lines)
    # The author's text must not be able to close the block and become markup.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"## What the model is sent\n\n{fence}text\n{text}\n{fence}"

"""An editor's buffer, and the conversion between its positions and ours."""

import io
from functools import cached_property

from lsprotocol import types
from pygls.workspace import PositionCodec

from ..lint import Finding, Unreadable
from ..python.source import Source
from ..settings import Settings


class Buffer:
    def __init__(self, path: str, text: str, settings: Settings, codec: PositionCodec | None = None) -> None:
        self.path = path
        self.source = Source(text)
        self.settings = settings
        self.codec = codec or PositionCodec()

    def find(self, source: Source) -> list[Finding] | None:
        try:
            return self.settings.findings(self.path, source)
        except Unreadable:
            return None

    @cached_property
    def findings(self) -> list[Finding]:
        return self.find(self.source) or []

    def position(self, line: int, column: int) -> types.Position:
        """From a 1-based line and column in characters."""
        before = self.source.lines[line - 1][: column - 1]
        return types.Position(
            line - 1, len(before) if before.isascii() else self.codec.client_num_units(before)
        )

    def range(self, finding: Finding) -> types.Range:
        return types.Range(
            self.position(finding.line, finding.column), self.position(finding.end_line, finding.end_column)
        )

    def edit(self, text: str) -> types.TextEdit:
        """One edit over the lines that differ, so that the cursor and marks elsewhere stay."""
        old, new = (io.StringIO(whole, newline="").readlines() for whole in (self.source.raw, text))
        limit = min(len(old), len(new))
        head = next((n for n in range(limit) if old[n] != new[n]), limit)
        tail = next((n for n in range(limit - head) if old[-1 - n] != new[-1 - n]), limit - head)
        end = types.Position(len(old) - tail, 0)
        if not tail and old and not old[-1].endswith(("\n", "\r")):
            end = types.Position(len(old) - 1, self.codec.client_num_units(old[-1]))
        return types.TextEdit(types.Range(types.Position(head, 0), end), "".join(new[head : len(new) - tail]))

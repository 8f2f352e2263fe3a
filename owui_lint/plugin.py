"""The flake8 plugin."""

import argparse
import ast
import codecs
import os
import sys
from collections.abc import Iterator
from typing import Any, ClassVar

from .extension.candidates import may_be_extension
from .options import add_version_option, opted_in, target, version_notice


class Plugin:
    options: ClassVar[argparse.Namespace]

    def __init__(self, tree: ast.Module, lines: list[str], filename: str) -> None:
        self.tree = tree
        self.lines = lines
        self.filename = filename

    @staticmethod
    def add_options(manager: Any) -> None:
        add_version_option(manager)

    @classmethod
    def parse_options(cls, options: argparse.Namespace) -> None:
        cls.options = options
        if notice := version_notice(options):
            import multiprocessing

            # Spawned workers read the options again.
            if multiprocessing.parent_process() is None:
                print(f"flake8-owui: {notice}", file=sys.stderr)

    def run(self) -> Iterator[tuple[int, int, str, type["Plugin"]]]:
        text = "".join(self.lines)
        if not may_be_extension(text):
            return
        # A project with no extension does not pay for importing the rules.
        from .lint import SYNTAX_ERROR, Unreadable, lint
        from .python.source import BOM, Source

        source = Source(BOM + text if self._has_bom() else text)
        try:
            findings = lint(source, target(self.options), self._is_selected, self.tree, with_fixes=False)
        except Unreadable as error:
            yield 1, 0, f"{SYNTAX_ERROR} {error}", Plugin
            return
        for finding in findings or ():
            yield finding.line, finding.column - 1, f"{finding.code} {finding.message}", Plugin

    def _is_selected(self, code: str) -> bool:
        from .lint import is_default

        return is_default(code) or opted_in(self.options, code)

    def _has_bom(self) -> bool:
        """flake8 strips the mark. On standard input the buffer counts, not a file of the same name."""
        is_stdin = "-" in self.options.filenames and self.filename == self.options.stdin_display_name
        if is_stdin or not os.path.isfile(self.filename):
            return False
        with open(self.filename, "rb") as file:
            return file.read(3) == codecs.BOM_UTF8

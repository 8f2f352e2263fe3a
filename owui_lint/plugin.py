"""The flake8 plugin."""

import argparse
import ast
import codecs
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from .extension.candidates import may_be_extension
from .options import BadSettings, add_own_options, resolve_names, target, version_notice

if TYPE_CHECKING:
    from .settings import Settings


class Plugin:
    options: ClassVar[argparse.Namespace]
    _settings: ClassVar["Settings | None"] = None

    def __init__(self, tree: ast.Module, lines: list[str], filename: str) -> None:
        self.tree = tree
        self.lines = lines
        self.filename = filename

    @staticmethod
    def add_options(manager: Any) -> None:
        add_own_options(manager)

    @classmethod
    def parse_options(cls, options: argparse.Namespace) -> None:
        cls.options, cls._settings = options, None
        resolve_names(options)
        try:
            target(options)
            if options.owui_baseline:
                from .baseline import store

                store.load(options.owui_baseline)
        except BadSettings as error:
            print(f"flake8-owui: error: {error}", file=sys.stderr)
            raise SystemExit(2) from None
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
        from .lint import SYNTAX_ERROR, Unreadable
        from .python.source import BOM, Source
        from .settings import Settings

        settings = Plugin._settings = Plugin._settings or Settings(self.options)
        source = Source(BOM + text if self._has_bom() else text)
        try:
            review = settings.review(self.filename, source, tree=self.tree, with_fixes=False)
        except Unreadable as error:
            yield 1, 0, f"{SYNTAX_ERROR} {error}", Plugin
            return
        if review is None:
            return
        for finding in settings.without_pyflakes_twins(self.filename, self.tree, review.findings):
            yield finding.line, finding.column - 1, f"{finding.code} {finding.message}", Plugin

    def _has_bom(self) -> bool:
        """flake8 strips the mark. On standard input the buffer counts, not a file of the same name."""
        is_stdin = "-" in self.options.filenames and self.filename == self.options.stdin_display_name
        if is_stdin or not os.path.isfile(self.filename):
            return False
        with open(self.filename, "rb") as file:
            return file.read(3) == codecs.BOM_UTF8

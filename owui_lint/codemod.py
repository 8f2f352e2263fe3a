"""The fixes as a libcst codemod: `python -m libcst.tool codemod -x owui_lint.codemod.FixExtension PATH`."""

import argparse
import shutil
from functools import partial

import libcst
from libcst.codemod import CodemodCommand, CodemodContext, SkipFile

from .fixes.runner import fix_text
from .settings import Settings, parse_arguments


class FixExtension(CodemodCommand):
    DESCRIPTION = "Apply the fixes of owui-fix to Open WebUI extensions, under the same settings."

    def __init__(self, context: CodemodContext, unsafe_fixes: bool = False) -> None:
        super().__init__(context)
        self._unsafe_fixes = unsafe_fixes
        self._settings = Settings(parse_arguments([]))

    @staticmethod
    def add_args(arg_parser: argparse.ArgumentParser) -> None:
        arg_parser.add_argument(
            "--unsafe-fixes", action="store_true", help="also apply fixes that may change behaviour"
        )
        # libcst hands each result to black, and fails the file where there is none.
        if shutil.which("black") is None:
            arg_parser.set_defaults(no_format=True)

    def transform_module_impl(self, tree: libcst.Module) -> libcst.Module:
        find = partial(self._settings.findings, self.context.filename or "stdin")
        result = fix_text(tree.bytes.decode(), find, self._unsafe_fixes)
        if result is None or not result.fixed:
            raise SkipFile("nothing to fix" if result else "not an Open WebUI extension")
        return libcst.parse_module(result.text.encode())

"""OWU003 and OWU004: what the server's import rewriting does to the text."""

import ast

from ..extension.base import Extension
from ..extension.loading.rewritten import Rewrite, is_bare_string, is_text_used, rewrites
from ..findings import Hit, Outcome
from ..plans import strings
from ..server import loader
from .base import ERROR, WARNING, Hits, outcome_of_error, quoted, rule


def _change(rewrite: Rewrite, place: str = "") -> str:
    return f"the server rewrites {quoted(rewrite.words)}{place} to {quoted(loader.rewrite(rewrite.words))}"


@rule("OWU003", ERROR)
def rewritten_code(ext: Extension) -> Hits:
    '''The server's import rewriting breaks a line of code.

    Before it runs a file, the server inserts `open_webui.` wherever the text has `from utils`, `from apps`,
    `from main` or `from config`. It does not look for the end of the word, or check that this is an import.

    Example:
    -   from configparser import ConfigParser
    +   import configparser

        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    for rewrite in rewrites(ext):
        node = rewrite.node
        if isinstance(node, ast.Raise | ast.YieldFrom):
            remedy = "rename what follows 'from'"
            yield Hit(
                rewrite.span, _change(rewrite), Outcome.RAISES, remedy, effect="the line raises NameError"
            )
        elif isinstance(node, ast.ImportFrom) and rewrite.name not in loader.REWRITTEN_PACKAGES:
            is_caught = ext.guards.catcher(node, "ModuleNotFoundError")
            effect = "the import always fails" if is_caught else None
            remedy = f"write 'import {node.module}' instead"
            yield Hit(rewrite.span, _change(rewrite), outcome_of_error(ext, node), remedy, effect=effect)


@rule("OWU004", WARNING)
def rewritten_text(ext: Extension) -> Hits:
    '''The server's import rewriting changes a string.

    `open_webui.` is inserted after every `from` that is followed by `utils`, `apps`, `main` or `config`, in
    strings and in a tool's docstring too. The stored source changes with it.

    Fix: splits the literal in two. Safe if it keeps its value and the text is not an import. No fix for a
    docstring or the header, which have to be reworded.

    Example:
        class Tools:
            async def origin(self) -> str:
                """Say where the train comes from."""
    -           return "from main station"
    +           return "from " "main station"
    '''
    for rewrite in rewrites(ext):
        node = rewrite.node
        if not isinstance(node, ast.Constant | ast.JoinedStr) or not is_text_used(ext, rewrite):
            continue
        remedy = f"reword it, as in {quoted(f'from the {rewrite.name}')}"
        if not is_bare_string(ext, node):
            remedy += ", or split the literal after 'from '"
        problem = _change(rewrite, " in this string")
        fix = strings.protect_text(ext, node)
        yield Hit(rewrite.span, problem, Outcome.WRONG_VALUE, remedy, fix, effect="", once_for=node)

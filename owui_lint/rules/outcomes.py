"""Wording that several rules share, so that each claim about the save is made on the same evidence."""

import ast

from ..analysis import flow
from ..analysis.calls import at_load
from ..extension.base import Extension


def failure(ext: Extension, node: ast.AST) -> str:
    """What follows when a node raises."""
    is_at_load = ext.index.scope_of(node) in at_load(ext)
    return (
        "the save fails"
        if is_at_load and flow.is_unconditional(ext.index, node)
        else "it raises when it runs"
    )

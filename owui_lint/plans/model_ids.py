"""Split a model's id at its first dot only."""

import ast

from ..extension.base import Extension
from .layout import exact_span
from .steps import Fix, Withheld, insert, plan


@plan
def split_once(ext: Extension, call: ast.Call) -> Fix:
    taken = ext.index.parents[call]
    is_second = isinstance(taken, ast.Subscript) and ext.containers.key(taken.slice) in (1, -1)
    if not is_second or getattr(call.func, "attr", "") != "split":
        raise Withheld("the parts are used in a way that has to change too")
    step = insert(exact_span(ext, call.args[0]).end, ", 1")
    return Fix.unsafe(
        "Split at the first dot only", [step], "code that expects the shortened id gets the whole"
    )

"""Make a filter hook hand its payload back."""

import ast

from ..analysis.values import PAYLOAD
from ..extension.base import Extension
from ..python.scopes import Function
from .layout import after
from .steps import Fix, OldFix, Replace, Withheld, plan


@plan
def return_payload(
    ext: Extension, hook: Function, payload: str, empty: list[ast.Return], at_end: bool
) -> Fix:
    source, body = ext.source, hook.node.body
    bindings = hook.bindings.get(payload, [])
    if not bindings or any(ext.old_values.bound(binding) != (PAYLOAD,) for binding in bindings):
        raise Withheld(f"'{payload}' may no longer be the payload")
    steps = [Replace(source.span(statement), f"return {payload}") for statement in empty]
    if at_end and isinstance(body[-1], ast.Pass):
        steps.append(Replace(source.span(body[-1]), f"return {payload}"))
    elif at_end and source.starts_line(body[0]):
        steps.append(after(ext, body[-1], f"{source.indent(body[0].lineno)}return {payload}"))
    elif at_end:
        raise Withheld("the hook is written on one line")
    risk = "None may be meant to drop the chunk" if hook.name == "stream" else ""
    if not risk and hook.name != "outlet" and any(statement.value for statement in empty):
        risk = "'return None' may be meant to stop the chat"
    return OldFix(f"Return '{payload}'", steps, risk)

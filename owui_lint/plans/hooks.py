"""Make a filter hook hand its payload back."""

import ast

from ..extension.base import Extension
from ..extension.handed.shapes import Payload
from ..extension.replies.payload_edits import only_edits_payload
from ..python.scopes import Function, is_none
from ..server import hooks
from .layout import after
from .steps import Fix, Replace, Step, Withheld, plan


@plan
def return_payload(ext: Extension, name: str, hook: Function, empty: list[ast.Return], at_end: bool) -> Fix:
    payload = hooks.payload(name)
    bindings = hook.bindings.get(payload, [])
    if not bindings or not all(ext.values.bound(binding).are_all(Payload) for binding in bindings):
        raise Withheld(f"'{payload}' may no longer be the payload")
    if any(statement.value and not is_none(statement.value) for statement in empty):
        raise Withheld("the None is the value of an expression, which has to stay")
    code = f"return {payload}"
    steps: list[Step] = [Replace(ext.source.span(statement), code) for statement in empty]
    if at_end:
        steps.append(_last_statement(ext, hook, code))
    title = f"Return '{payload}'"
    if name == "stream":
        return Fix.unsafe(title, steps, "None may be meant to drop the chunk")
    if name == "outlet" and hook.all(ast.Return):
        return Fix.unsafe(title, steps, "None may be meant to discard the edits")
    if name == "outlet":
        return Fix.proven(title, steps, because="the outlet has no return, and its None holds no reply back")
    if only_edits_payload(ext, hook):
        return Fix.proven(
            title, steps, because="the hook has no return, and does nothing but edit the payload"
        )
    return Fix.unsafe(title, steps, "requests that None stops today will reach the model")


def _last_statement(ext: Extension, hook: Function, code: str) -> Step:
    source, body = ext.source, hook.node.body
    if isinstance(body[-1], ast.Pass):
        return Replace(source.span(body[-1]), code)
    if not source.starts_line(body[0]):
        raise Withheld("the hook is written on one line")
    return after(ext, body[-1], source.indent(body[0].lineno) + code)

"""OWU406 to OWU410: what a tool hands back."""

import ast
import re
from collections.abc import Iterator

from ..analysis import flow, literals
from ..analysis.values import Instance
from ..extension import models
from ..extension.base import Extension, cached
from ..extension.tools import intended
from ..findings import OldHit
from ..python.scopes import Class, Function, is_none, keyword, last_name, text_of, unpacks
from ..server import versions
from .base import ERROR, WARNING, Hits, quoted, rule

_NOT_JSON = re.compile(
    r"datetime\.(\w+)(?:\.(?:now|utcnow|today|fromisoformat|fromtimestamp|strptime))?\(\)"
    r"|builtins\.(set|frozenset|bytes)\(\)|decimal\.(Decimal)\(\)|pathlib\.(Path)\(\)|uuid\.(uuid[14]|UUID)\(\)"
)


@cached
def _returning(ext: Extension) -> list[Function]:
    """The tools whose own `return` is what the server gets."""
    return [
        tool.function
        for tool in intended(ext)
        if not (tool.function.is_wrapped or tool.function.is_generator)
    ]


def _results(ext: Extension) -> Iterator[tuple[Function, list[ast.expr]]]:
    for function in _returning(ext):
        yield function, [value for _, value in flow.results(function) if value]


def _is_html(ext: Extension, node: ast.expr) -> bool:
    return ext.old_values.path(node).endswith(".HTMLResponse()")


@rule("OWU406", ERROR, "Tools")
def none_result(ext: Extension) -> Hits:
    '''A tool can return `None`.

    From 0.11.0 the server takes `None` for a failure to parse the call. The method has run, yet the model is
    told that its JSON was malformed and that it should try again. `""`, `0` and `{}` are fine.

    Example:
        class Tools:
            async def ring(self) -> str:
                """Ring the bell."""
                print("ding")
    +           return "The bell has rung."
    '''
    for function in _returning(ext) if ext.server >= versions.NONE_IS_MALFORMED else ():
        empty = [statement for statement, value in flow.results(function) if not value or is_none(value)]
        empty = [
            statement for statement in empty if not flow.needs_missing_argument(ext.old_values, statement)
        ]
        if empty or flow.falls_off(ext.old_values, function):
            how = "returns None here" if empty else "can end without a result"
            message = (
                f"{quoted(function.name)} {how}, so the model is told that "
                "its call was malformed and to retry"
            )
            yield OldHit(empty[0] if empty else function.node, f"{message}; return a short text")


@rule("OWU407", ERROR, "Tools")
def tuple_result(ext: Extension) -> Hits:
    '''A tool returns a tuple, of which the model gets only the first element.

    `(HTMLResponse, context)` is the one exception.

    Example:
        class Tools:
            async def now(self):
                """Tell the time and the day."""
    -           return "noon", "Monday"
    +           return {"time": "noon", "day": "Monday"}
    '''
    for function, results in _results(ext):
        for result in results:
            value = literals.display(ext.old_values, result)
            if isinstance(value, ast.Tuple) and len(value.elts) > 1:
                if len(value.elts) == 2 and _may_be_html(ext, value.elts[0]):
                    continue
                message = (
                    f"{quoted(function.name)} returns a tuple, and the model gets only its first element"
                )
                yield OldHit(result, f"{message}; return a dict or a list")
                break


def _may_be_html(ext: Extension, node: ast.expr) -> bool:
    return "HTMLResponse" in ext.source.text and not isinstance(ext.old_values.of(node), ast.expr)


@rule("OWU408", ERROR, "Tools")
def unserialisable_result(ext: Extension) -> Hits:
    '''A returned dict or list holds a value that JSON cannot.

    The server serialises it outside any error handling. A date, set, path or model inside aborts the whole
    reply.

    Example:
        from datetime import datetime

        class Tools:
            async def now(self) -> dict:
                """Tell the time."""
    -           return {"time": datetime.now()}
    +           return {"time": datetime.now().isoformat()}
    '''
    for function, results in _results(ext):
        seen: set[ast.expr] = set()
        pending = [item for result in results for item in _items(ext, result, seen)]
        for item in pending:
            if kind := _foreign_kind(ext, item):
                message = (
                    f"the result of {quoted(function.name)} holds a {kind}, which JSON cannot, "
                    "so the whole reply aborts"
                )
                yield OldHit(item, f"{message}; convert it to text, a list or a dict")
                break
            pending += _items(ext, item, seen)


def _items(ext: Extension, node: ast.expr, seen: set[ast.expr]) -> list[ast.expr]:
    value = literals.display(ext.old_values, node)
    if value is None or value in seen:
        return []
    seen.add(value)
    match value:
        case ast.Dict():
            return [item for key, item in zip(value.keys, value.values, strict=True) if key]
        case ast.List():
            return list(value.elts)
        case ast.ListComp():
            return [value.elt]
        case ast.DictComp():
            return [value.value]
    return []


def _foreign_kind(ext: Extension, node: ast.expr) -> str | None:
    match value := ext.old_values.of(node):
        case ast.Set() | ast.SetComp():
            return "set"
        case ast.Constant(value=bytes()):
            return "bytes value"
        case str() if match := _NOT_JSON.fullmatch(value):
            return next(filter(None, match.groups()))
        case Instance(cls=Class() as cls) if models.is_model(ext, cls) or not ext.old_values.foreign_bases(
            cls
        ):
            return f"{cls.name} object"
    return None


@rule("OWU409", WARNING, "Tools")
def html_not_inline(ext: Extension) -> Hits:
    '''A returned `HTMLResponse` lacks `Content-Disposition: inline`.

    Only then does the chat embed the page. Otherwise the model gets the raw HTML.

    Example:
        from fastapi.responses import HTMLResponse

        class Tools:
            async def clock(self):
                """Show a clock."""
    -           return HTMLResponse("<b>noon</b>")
    +           return HTMLResponse("<b>noon</b>", headers={"Content-Disposition": "inline"})
    '''
    for _, results in _results(ext) if "HTMLResponse" in ext.source.text else ():
        for result in results:
            call = result.elts[0] if isinstance(result, ast.Tuple) and result.elts else result
            if not _is_html(ext, call):
                continue
            is_direct = isinstance(call, ast.Call) and last_name(call) == "HTMLResponse"
            if "inline" not in ext.source.text or (
                isinstance(call, ast.Call) and is_direct and _lacks_inline(ext, call)
            ):
                message = (
                    "without the header 'Content-Disposition: "
                    "inline' the chat embeds nothing and the model gets raw HTML"
                )
                yield OldHit(call, f"{message}; add it to the HTMLResponse")
                break


def _lacks_inline(ext: Extension, call: ast.Call) -> bool:
    given = call.args[2] if len(call.args) > 2 else keyword(call, "headers")
    headers = literals.entries(ext.old_values, given) if given else {}
    if headers is None or unpacks(call):
        return False
    dispositions = [text_of(value) for key, value in headers.items() if key.lower() == "content-disposition"]
    return all(text is not None and "inline" not in text for text in dispositions)


@rule("OWU410", WARNING, "Tools")
def raise_without_message(ext: Extension) -> Hits:
    '''A tool raises an exception that has no text.

    The model gets only `str(error)`, without the type, and nothing is logged.

    Example:
        class Tools:
            async def now(self) -> str:
                """Tell the time."""
    -           raise RuntimeError
    +           raise RuntimeError("The clock has stopped.")
    '''
    for function in _returning(ext):
        for statement in flow.escaping_raises(ext.index, function):
            error = statement.exc
            is_bare = not isinstance(error, ast.Call) or not (error.args or error.keywords)
            path = ext.old_values.path(error.func if isinstance(error, ast.Call) else error)
            if is_bare and re.fullmatch(r"builtins\.\w*(Error|Exception)", path):
                message = (
                    "the model gets only the text of an exception, "
                    f"and this {path.rpartition('.')[2]} has none"
                )
                yield OldHit(statement, f"{message}; give it a message")
                break

"""What a tool hands back, and what the server can make of it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..python.containers import Display
from ..python.endings import Result, results
from ..python.library import Imported
from ..python.scopes import Function, keyword, unpacks
from ..python.tracing import Traced, sources, values_at
from ..python.uses import How
from ..python.value import Value
from .base import Extension, cached
from .json_values import Foreign, foreign, foreign_items
from .tools import intended

_HTML_RESPONSE = ("fastapi.responses.HTMLResponse()", "starlette.responses.HTMLResponse()")


@cached
def returning_tools(ext: Extension) -> list[Function]:
    """The tools whose own `return` is what the server gets."""
    functions = [tool.function for tool in intended(ext)]
    return [function for function in functions if not (function.is_wrapped or function.is_generator)]


@cached
def tool_results(ext: Extension) -> list[tuple[Function, Result]]:
    """The containers and pages, which the server has to convert."""
    tools = returning_tools(ext)
    return [(tool, result) for tool in tools for result in results(ext.program, tool, _needs_conversion)]


def _needs_conversion(value: Value) -> bool:
    return value.kind in (dict, list, tuple) or _is_page(value)


def tuple_parts(result: Result) -> list[Traced]:
    """The elements of a result that is a tuple written out in full."""
    value = result.values.only
    if not isinstance(value, Display) or not isinstance(value.node, ast.Tuple):
        return []
    parts = value.node.elts
    return [] if any(isinstance(part, ast.Starred) for part in parts) else [*map(result.source.at, parts)]


class Page(NamedTuple):
    """An HTMLResponse in a result."""

    source: Traced
    has_context: bool


@cached
def uses_html(ext: Extension) -> bool:
    return bool(ext.index.mentions("HTMLResponse")) or any(
        imported.alias.name == "HTMLResponse" for imported in ext.imports
    )


def pages(ext: Extension, result: Result) -> list[Page]:
    if not uses_html(ext):
        return []
    parts = tuple_parts(result)
    candidates = sources(ext.program, parts[0]) if len(parts) == 2 else [result.source]
    return [Page(place, bool(parts)) for place in candidates if _is_page(values_at(ext.program, place).only)]


def _is_page(value: Value) -> bool:
    return isinstance(value, Imported) and value.path in _HTML_RESPONSE


def may_be_page_with_context(ext: Extension, parts: list[Traced]) -> bool:
    if len(parts) != 2 or not uses_html(ext):
        return False
    return any(value.kind is None for value in values_at(ext.program, parts[0]))


def lacks_inline_header(ext: Extension, page: Page) -> bool:
    call = page.source.node
    if (
        not isinstance(call, ast.Call)
        or unpacks(call)
        or f"{ext.values.path(call.func)}()" not in _HTML_RESPONSE
    ):
        return False
    if any(use.how in (How.ATTRIBUTE, How.LOST) for use in ext.graph.uses(call)):
        return False  # Its headers may be set later.
    given = call.args[2] if len(call.args) > 2 else keyword(call, "headers")
    headers = ext.containers.written_dict(given) if given else {}
    if headers is None:
        return False
    texts = [
        ext.values.of(value).text for key, value in headers.items() if key.lower() == "content-disposition"
    ]
    return all(text is not None and "inline" not in text for text in texts)


def stands_in_for_text(ext: Extension, tool: Function, page: Page) -> bool:
    """Whether a setting chooses between a page alone and a text with some of the same values."""
    if page.has_context:
        return False
    in_page = _variables_in(ext, page.source.node)
    for function in (tool, *(site.function for site in page.source.route)):
        found = list(results(ext.program, function)) if isinstance(function, Function) else []
        with_page = [result.statement for result in found if result.source.node is page.source.node]
        switches = {test for statement in with_page for test, holds in ext.guards.at(statement) if holds}
        for text in (result for result in found if result.values.kind is str):
            turned_off = switches & {test for test, holds in ext.guards.at(text.statement) if not holds}
            is_alternative = any(_is_setting(ext, test) for test in turned_off)
            if is_alternative and not in_page.isdisjoint(_variables_in(ext, text.source.node)):
                return True
    return False


def _is_setting(ext: Extension, test: ast.expr) -> bool:
    """A valve or an argument, and not the outcome of the tool's work."""
    origins = ext.origins.of(test)
    return all(
        isinstance(origin, ast.arg) or not isinstance(ext.index.scope_of(origin), Function)
        for origin in origins
    )


def _variables_in(ext: Extension, node: ast.AST) -> set[ast.AST]:
    """The tool's own findings, without its arguments, which the model knows already."""
    parts = ext.origins.ingredients(node, lambda part: not isinstance(part, ast.Await | ast.Attribute))
    targets = [part for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
    return {target for target in targets if isinstance(ext.index.scope_of(target), Function)}


def not_json(ext: Extension, result: Result) -> Iterator[tuple[ast.AST, Foreign]]:
    """What JSON cannot hold, in a result or in the context that goes with a page."""
    is_page = any(page.has_context for page in pages(ext, result))
    whole = tuple_parts(result)[1] if is_page else result.source
    values = values_at(ext.program, whole)
    if values.kind is list and isinstance(whole.node, ast.expr) and (found := foreign(ext, whole.node)):
        yield whole.node, found
    yield from foreign_items(ext, values)

"""What a tool hands back, and what the server can make of it."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...python.endings import Result, results
from ...python.evaluation.containers import Display
from ...python.evaluation.library import Imported
from ...python.evaluation.value import Value
from ...python.following.tracing import Traced, sources, values_at
from ...python.following.uses import How
from ...python.scopes import Function, keyword, unpacks
from ...python.source import start_of
from ..base import Extension, cached
from ..reach import may_run
from ..toolkit.tools import intended
from .foreign_items import Foreign, foreign, foreign_items

_HTML_RESPONSE = ("fastapi.responses.HTMLResponse()", "starlette.responses.HTMLResponse()")


@cached
def returning_tools(ext: Extension) -> list[Function]:
    """The tools whose own `return` is what the server gets."""
    functions = [tool.function for tool in intended(ext)]
    return [function for function in functions if not (function.is_wrapped or function.is_generator)]


def tool_results(ext: Extension, is_wanted: Callable[[Value], bool]) -> list[tuple[Function, Result]]:
    tools = returning_tools(ext)
    return [(tool, result) for tool in tools for result in results(ext.program, tool, is_wanted)]


def line_that_tests_result(ext: Extension, tool: Function) -> int | None:
    """Where the file itself calls a tool, and then asks whether it got anything."""
    calls = [site.call for site in ext.reach.sites_of(tool) if may_run(ext, site.call)]
    parents = ext.index.parents
    outcomes = [parents[call] if isinstance(parents[call], ast.Await) else call for call in calls]
    uses = [use for outcome in outcomes for use in ext.graph.uses(outcome)]
    return min((start_of(use.node)[0] for use in uses if use.how in (How.TESTED, How.COMPARED)), default=None)


def cut_tuples(ext: Extension) -> Iterator[tuple[Function, Result]]:
    for tool, result in tool_results(ext, lambda value: value.kind is tuple):
        parts = tuple_parts(result)
        if len(parts) > 1 and not _may_be_page_with_context(ext, parts):
            yield tool, result
        elif isinstance(result.source.node, ast.Call) and result.values.kind is tuple and not uses_html(ext):
            yield tool, result  # as from `tuple(rows)`


@cached
def tool_pages(ext: Extension) -> list[tuple[Function, Result, "Page"]]:
    if not uses_html(ext):
        return []
    found = tool_results(ext, lambda value: value.kind is tuple or _is_page(value))
    return [(tool, result, page) for tool, result in found for page in pages(ext, result)]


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


def _may_be_page_with_context(ext: Extension, parts: list[Traced]) -> bool:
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


def not_json(ext: Extension) -> Iterator[tuple[Function, ast.AST, Foreign]]:
    """What JSON cannot hold, in a result or in the context that goes with a page."""
    wholes = [(tool, result) for tool in returning_tools(ext) for result in tool.results]
    for tool, result, page in tool_pages(ext):
        context = tuple_parts(result)[1].node if page.has_context else None
        wholes += [(tool, context)] if isinstance(context, ast.expr) else []
    for tool, whole in wholes:
        values = ext.values.of(whole)
        items = list(foreign_items(ext, values))
        if values.kind is list and (found := foreign(ext, whole)):
            items.append((whole, found))
        yield from ((tool, *item) for item in items if all(map(ext.guards.can_run, (whole, item[0]))))

"""OWU406 to OWU410 and OWU416: what a tool hands back."""

import ast

from ..extension.base import Extension
from ..extension.replies import tool_results
from ..extension.server_use import features
from ..findings import Hit, Outcome
from ..python.endings import escaping_raises, open_handler, returns_of_none, textless_error
from ..python.scopes import Function
from ..server import versions
from .base import ERROR, WARNING, Hits, quoted, rule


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
    if ext.server < versions.NONE_IS_MALFORMED:
        return
    for tool in tool_results.returning_tools(ext):
        places: list[tuple[ast.AST, str]] = [
            (statement, "returns None here") for statement in returns_of_none(ext.program, tool)
        ]
        if not places and ext.summaries.falls_off(tool):
            handler = open_handler(ext.program, tool)
            way = f" after the 'except' on line {handler.lineno}" if handler else ""
            places = [(tool.node, f"can end without a result{way}")]
        for where, how in places:
            yield Hit(
                where,
                f"{quoted(tool.name)} {how}",
                Outcome.MODEL_MISLED,
                _text_for_none(ext, tool),
                effect="the model is told that its call was malformed and to retry",
                once_for=tool,
            )


def _text_for_none(ext: Extension, tool: Function) -> str:
    remedy = 'return a short text that says what happened, such as "Done." or "The search failed."'
    if line := tool_results.line_that_tests_result(ext, tool):
        return (
            f"line {line} tests for that, so have it call a new helper, '_{tool.name}'; in the tool, {remedy}"
        )
    return remedy


@rule("OWU407", ERROR, "Tools")
def tuple_result(ext: Extension) -> Hits:
    '''A tool returns a tuple, of which the model gets only the first element.

    That is so from 0.8.6. `(HTMLResponse, context)` is the one exception.

    Example:
        class Tools:
            async def now(self):
                """Tell the time and the day."""
    -           return "noon", "Monday"
    +           return {"time": "noon", "day": "Monday"}
    '''
    if ext.server < versions.TUPLE_CUT:
        return
    for tool, result in tool_results.cut_tuples(ext):
        yield Hit(
            result.node,
            f"{quoted(tool.name)} returns a tuple",
            Outcome.RESULT_LOST,
            "return a dict or a list",
            effect="the model gets only its first element",
            once_for=tool,
        )


@rule("OWU408", ERROR, "Tools", "Action")
def unserialisable_result(ext: Extension) -> Hits:
    '''A returned dict or list holds a value that JSON cannot.

    The server serialises it outside any error handling. A date, a set, an exception or a model inside, one
    of the server's own models too, aborts the whole reply.

    An older target cannot take some results at all: a dict or a list before 0.6.0, an `HTMLResponse` before
    0.6.31 (from an action, before 0.8.0), and `(HTMLResponse, context)` before 0.8.11.

    Example:
        from datetime import datetime

        class Tools:
            async def now(self) -> dict:
                """Tell the time."""
    -           return {"time": datetime.now()}
    +           return {"time": datetime.now().isoformat()}
    '''
    for feature in features.too_new(ext, features.result_kinds):
        yield Hit(
            feature.node,
            feature.problem,
            Outcome.RESULT_LOST,
            feature.remedy,
            effect=feature.effect,
            once_for=feature.what,
        )
    for tool, item, foreign in tool_results.not_json(ext):
        yield Hit(
            item,
            f"the result of {quoted(tool.name)} holds {foreign.what}, which JSON cannot",
            Outcome.RESULT_LOST,
            f"convert it with {foreign.conversion}",
            effect="the whole reply aborts",
            once_for=tool,
        )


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
    if ext.server < versions.HTML_EMBEDDED:
        return
    for tool, _, page in tool_results.tool_pages(ext):
        if tool_results.lacks_inline_header(ext, page):
            yield Hit(
                page.source.node,
                "this HTMLResponse is not marked as inline",
                Outcome.NOT_SHOWN,
                'add headers={"Content-Disposition": "inline"}',
                effect="the chat embeds nothing and the model gets raw HTML",
                once_for=tool,
            )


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
    tools = tool_results.returning_tools(ext)
    for tool, statement in escaping_raises(
        ext.program, tools, lambda node: bool(textless_error(ext.program, node))
    ):
        name = textless_error(ext.program, statement)
        yield Hit(
            statement,
            f"the model gets only the text of an exception, and this {name} has none",
            Outcome.MODEL_MISLED,
            f'write raise {name}("what went wrong")',
            effect="",
            once_for=tool,
        )


@rule("OWU416", WARNING, "Tools")
def embed_without_context(ext: Extension) -> Hits:
    '''A tool returns an embed in place of a text, and so keeps its result from the model.

    Of an embed alone the model hears only that something is shown. From 0.8.11 a tool can return
    `(HTMLResponse, context)`. This is reported only where a valve or an argument makes the same tool
    return the same values as text, which shows that the model is meant to have them.

    Example:
        import time

        from fastapi.responses import HTMLResponse

        class Tools:
            async def clock(self, as_page: bool = True):
                """Tell the time.

                :param as_page: Whether to show a clock.
                """
                now = time.strftime("%H:%M")
                if as_page:
                    page = HTMLResponse(f"<b>{now}</b>", headers={"Content-Disposition": "inline"})
    -               return page
    +               return page, f"It is {now}."
                return f"It is {now}."
    '''
    if ext.server < versions.HTML_WITH_CONTEXT:
        return
    for tool, result, page in tool_results.tool_pages(ext):
        if tool_results.stands_in_for_text(ext, tool, page):
            yield Hit(
                result.node,
                f"{quoted(tool.name)} returns this embed in place of its text",
                Outcome.MODEL_MISLED,
                "return both, as in 'return HTMLResponse(...), text'",
                effect="the model hears only that something is shown",
                once_for=tool,
            )

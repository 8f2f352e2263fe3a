"""Fixes for calls of the server's functions: a missing or surplus `await`, and an argument left out."""

import ast

from ..extension.base import Extension
from ..extension.loading.header import required_version
from ..extension.server_use.internals import ServerCall, server_calls
from ..extension.server_use.server_arguments import binding, has_faulty_arguments
from ..extension.server_use.server_results import refusing_use, tuple_as_text
from ..python.calls import Manner
from ..python.following.uses import How
from ..python.scopes import Routine
from ..python.source import Span
from ..server import api, table
from ..server.parameters import Marker
from ..server.versions import Version
from .coroutines import add_await
from .imports import breaks_older, requiring
from .layout import after, ensure_import, exact_span
from .steps import AddKeyword, Fix, Step, Surround, Withheld, delete, plan

# From here on, both of the server's database drivers work on any event loop.
_LOOP_FREE_DATABASE = (0, 9, 2)
_WAITER = "_wait_for"
_WAITER_CODE = f'''\
def {_WAITER}(coroutine):
\t"""Run one of the server's database coroutines from code that cannot await."""
\twith ThreadPoolExecutor(1) as pool:
\t\treturn pool.submit(asyncio.run, coroutine).result()'''


@plan
def await_server_call(ext: Extension, call: ServerCall) -> Fix:
    if has_faulty_arguments(ext, call):
        raise Withheld("it would fail on its arguments once it runs")
    if refusing := refusing_use(ext, call) or tuple_as_text(ext, call):
        raise Withheld(
            f"line {getattr(refusing.node, 'lineno', 0)} does not fit the result that it gives now"
        )
    became_async = api.since(call.callee.path, ext.server)
    fix = add_await(ext, call.call, _other_change(ext, call) or breaks_older(ext, became_async))
    assert fix
    if not fix.safety and _can_wait_in_place(ext, call):
        return requiring(ext, _wait_in_place(ext, call), _LOOP_FREE_DATABASE)
    return requiring(ext, fix, became_async)


def _other_change(ext: Extension, call: ServerCall) -> str:
    """What else has changed since the releases for which the call may have been written."""
    bound = binding(ext, call, ext.server)
    if bound and not bound.fits:
        return "its arguments do not fit either"
    is_used = any(use.how is not How.DROPPED for use in ext.graph.uses(call.call))
    today = _shape(api.types_of(call.callee.symbol, ext.server))
    for release in _releases_where_sync(ext, call):
        then = _shape(api.types_of(api.lookup(call.callee.path, release), release))
        if is_used and today and then and not _is_compatible(then, today):
            return "the type of its result has changed too"
        old = binding(ext, call, release)
        if (
            bound
            and old
            and old.fits
            and any(old.given.get(name, new) is not new for name, new in bound.given.items())
        ):
            return "its parameters have changed places too"
    return ""


def _releases_where_sync(ext: Extension, call: ServerCall) -> list[Version]:
    """One release for each form that the function has had, from the header's required version on."""
    floor = required_version(ext) or ()
    older = [release for release in api.earlier_forms(call.callee.path, ext.server) if release >= floor]
    return [release for release in older if api.lookup(call.callee.path, release).kind == "def"]


def _shape(types: api.Types) -> dict[str, tuple[api.Types, ...]]:
    """Types by their short names, as a class may move. None is left out."""
    return {each.name.rpartition(".")[2]: each.arguments for each in types if each.name != "None"}


def _is_compatible(then: dict[str, tuple[api.Types, ...]], today: dict[str, tuple[api.Types, ...]]) -> bool:
    """Whether nothing that is known of both differs."""
    if not then or not today:
        return True
    if not today.keys() <= then.keys():
        return False
    pairs = (pair for name in today for pair in zip(then[name], today[name], strict=False))
    return all(_is_compatible(_shape(old), _shape(new)) for old, new in pairs)


def _can_wait_in_place(ext: Extension, call: ServerCall) -> bool:
    """A table's method only talks to the database, so it can run on a loop of its own."""
    is_table_method = call.callee.symbol.module.startswith(f"{api.PACKAGE}.models.")
    scope = ext.index.scope_of(call.call)
    is_sync = call.site.manner is Manner.DIRECT and not (isinstance(scope, Routine) and scope.is_async)
    return is_table_method and is_sync and ext.server >= _LOOP_FREE_DATABASE


def _wait_in_place(ext: Extension, call: ServerCall) -> Fix:
    steps = [Surround(exact_span(ext, call.call), f"{_WAITER}(", ")"), *_define_waiter(ext, call)]
    return Fix.unsafe(
        "Wait for it in a thread", steps, "the server waits for the database there, as it did before 0.9.0"
    )


def _define_waiter(ext: Extension, call: ServerCall) -> list[Step]:
    index = ext.index
    unit = ext.source.indent(ext.cls.node.body[0].lineno) or "    "
    code = _WAITER_CODE.replace("\t", unit)
    if defined := index.module.bindings.get(_WAITER) or index.reads(_WAITER):
        if ast.dump(defined[0]) != ast.dump(ast.parse(code).body[0]):
            raise Withheld(f"its function cannot be async, and the name '{_WAITER}' is taken")
        return []
    # It goes above the first definition or statement that may lead to a call.
    first_call = min(other.call.lineno for other in server_calls(ext))
    above = [node for node in index.tree.body if (node.end_lineno or 0) < first_call]
    above = above[: next((place for place, node in enumerate(above) if node in index.scopes), None)]
    if not above:
        raise Withheld("there is no line at which to add a function that waits for it")
    imports = [
        ensure_import(ext, path, above[-1]) for path in ("asyncio", "concurrent.futures.ThreadPoolExecutor")
    ]
    return [after(ext, above[-1], f"\n\n{code}"), *(step for steps in imports for step in steps)]


@plan
def remove_await(ext: Extension, call: ServerCall, awaited: ast.Await) -> Fix:
    span = exact_span(ext, awaited)
    operand = ext.source.segment(span).removeprefix("await").lstrip(" \t")
    steps = [delete(Span(span.start, span.end - len(operand)))]
    others = [*table.earlier(ext.server), *table.later(ext.server)]
    bound = binding(ext, call, ext.server)
    if not bound or not bound.fits:
        raise Withheld("its arguments have to change too")
    if any(api.lookup(call.callee.path, release).kind == "async" for release in others):
        return Fix.unsafe("Remove 'await'", steps, "other releases need the 'await'")
    return Fix.proven(
        "Remove 'await'", steps, because="no release has this as a coroutine, so the line always raised"
    )


@plan
def pass_defaults(ext: Extension, call: ServerCall, markers: dict[str, Marker]) -> Fix:
    if not all(marker.default for marker in markers.values()):
        raise Withheld("only the author knows what to pass")
    name, marker = next(iter(markers.items()))
    step = AddKeyword(exact_span(ext, call.call), name, marker.default)
    return Fix.unsafe(f"Pass {name}={marker.default}", [step], "other releases may not have that parameter")

"""OWU505: state that all users share."""

from collections import defaultdict

from ..extension.base import Extension
from ..extension.running.request_data import Kind
from ..extension.running.state import Leak, leaks
from ..findings import Hit, Outcome
from ..python.scopes import Scope, last_name
from ..server import versions
from .base import ERROR, Hits, listed, rule


@rule("OWU505", ERROR)
def shared_request_state(ext: Extension) -> Hits:
    '''One request's data is kept on `self` or in a global.

    One instance serves all users. While a request awaits, or between two hooks, another request replaces
    the value, and the first goes on with another user's identity, settings, messages or event channel. Pass
    such data as arguments, or keep it in a dict keyed by the chat. The same goes for the time at which a
    request began. What is set and read under one `asyncio.Lock` is fine. Reported once for each function.

    Example:
        import asyncio

        class Tools:
            async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
    -           self._name = __user__["name"]
    +           name = __user__["name"]
                await asyncio.sleep(0)
    -           return f"Hello {self._name}"
    +           return f"Hello {name}"
    '''
    by_scope: defaultdict[Scope, list[Leak]] = defaultdict(list)
    for leak in leaks(ext):
        by_scope[ext.index.scope_of(leak.store)].append(leak)
    for scope, found in by_scope.items():
        places = listed(ext.source.segment(leak.store) for leak in found)
        yield from (_hit(ext, leak, places)._replace(once_for=scope) for leak in found)


def _hit(ext: Extension, leak: Leak, places: str) -> Hit:
    is_clock = leak.origin.kind is Kind.CLOCK
    data = "this request's start time" if is_clock else f"data from {leak.origin.name}"
    when = "after an await" if leak.is_after_await else "in a later call"
    problem = (
        f"{data} is kept in {places}, which all users share, and line {leak.read.lineno} reads it {when}, "
        f"when it may be another {'chat' if is_clock else 'user'}'s"
    )
    if leak.is_after_await:
        remedy = "keep it in a local variable, and pass it as an argument"
    elif ext.kind == "Filter" and ext.server >= versions.SERVER_SAVES_REPLY:
        key = last_name(leak.store) or "name"
        remedy = (
            f'declare __metadata__ in each hook, and keep it in __metadata__["{key}"], this request\'s own'
        )
    else:
        remedy = "take it from that call's own arguments, or keep it in a dict keyed by the chat"
    return Hit(
        leak.store, problem, Outcome.WRONG_VALUE if is_clock else Outcome.DATA_LEAKS, remedy, effect=""
    )

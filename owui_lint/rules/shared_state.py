"""OWU505: one request's data where all requests share it."""

from ..extension import state
from ..extension.base import Extension
from ..findings import OldHit
from ..python.source import start_of
from .base import ERROR, Hits, listed, rule


@rule("OWU505", ERROR)
def shared_request_state(ext: Extension) -> Hits:
    '''One request's data is kept on `self` or in a global.

    One instance serves all users. While a request awaits, or between two hooks, another request replaces
    the value, and the first goes on with another user's identity, settings or event channel. Pass such data
    as arguments, or keep it in a dict keyed by the chat.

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
    by_scope: dict[object, list[state.Leak]] = {}
    for leak in sorted(state.leaks(ext), key=lambda leak: start_of(leak.store)):
        by_scope.setdefault(ext.index.scope_of(leak.store), []).append(leak)
    for leaks in by_scope.values():
        first = leaks[0]
        when = "after an await" if first.is_after_await else "in a later call"
        message = (
            f"data from {first.origin} is kept in "
            f"{listed(ext.source.segment(leak.store) for leak in leaks)}, which all users share, "
            f"and line {first.read.lineno} reads it {when}, when it may be another user's; "
            "pass it as an argument"
        )
        yield OldHit(first.store, message)

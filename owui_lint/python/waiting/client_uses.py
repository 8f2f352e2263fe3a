"""What a file does with the library objects that `clients` describes."""

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..calls import Manner, Site
from ..evaluation.library import Imported
from ..evaluation.objects import Partial
from ..evaluation.value import Value, may_lead_to
from ..following.uses import How, Use
from ..program import Program
from ..scopes import keyword, last_name, unpacks
from . import clients
from .forgotten import handed_to_thread
from .mismatches import is_async_construct, is_replaced

_CONNECT_IF_GIVEN_A_HOST = ("smtplib.SMTP", "smtplib.SMTP_SSL", "ftplib.FTP", "ftplib.FTP_TLS")
_GIVE_NO_CLIENT = ("asyncio.sleep", "asyncio.gather", "asyncio.wait")
_MAY_BE_POLLED = ("threading.", "concurrent.", "subprocess.", "asyncio.")
_POLLS = ("done", "is_alive", "poll", "is_set", "wrap_future")
_OPEN_SQLITE = ("sqlite3.connect", "sqlite3.Connection")
_LEAVE_UNREAD = (How.ENTERED, How.ATTRIBUTE, How.TESTED, How.COMPARED, How.DROPPED)


class LibraryCall(NamedTuple):
    call: ast.Call
    path: str


class ClientUses:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._index = program.index
        self._values = program.values

    @cached_property
    def uses(self) -> list[Use]:
        uses = self._program.graph.trail(self._sources(), self._leads_on)
        return [use for use in uses if not use.is_nested]

    def _leads_on(self, node: ast.expr) -> bool:
        parent = self._index.parents[node]
        if isinstance(parent, ast.Attribute | ast.Await) or self._index.call_of(node):
            return True  # The next step is written right here, and costs nothing to take.
        return may_lead_to(self._values.of(node), _is_worth_following, self._program)

    def _sources(self) -> Iterator[ast.AST]:
        index = self._index
        names = set(clients.ways_in("builtins"))
        for alias in index.all(ast.alias):
            package = self._program.names.read_import(alias).package
            ways_in = clients.ways_in(package)
            names.update(ways_in)
            if alias.name in ways_in or (clients.is_known(package) and not ways_in):
                yield alias
        for name in sorted(names):
            yield from (node for node in index.mentions(name) if self._needs_a_look(node))
        yield from (parameter for parameter in index.all(ast.arg) if self._is_declared_a_client(parameter))

    def _needs_a_look(self, node: ast.expr) -> bool:
        """Most mentions are as plain as `await asyncio.sleep(1)`, or as `open` in a sync function."""
        path, call = self._program.names.path(node), self._index.call_of(node)
        if path == "builtins.open":
            return getattr(self._index.scope_of(node), "is_async", False)
        is_awaited = call is not None and isinstance(self._index.parents[call], ast.Await)
        return bool(path) and not (is_awaited and path in _GIVE_NO_CLIENT)

    def _is_declared_a_client(self, parameter: ast.arg) -> bool:
        """Where its callers cannot be followed, a parameter is what its annotation says."""
        if not (parameter.annotation and last_name(parameter.annotation).endswith(("Client", "Session"))):
            return False
        return clients.is_known(self._program.names.path(parameter.annotation).partition(".")[0])

    @cached_property
    def _sites(self) -> list[tuple[Site, str]]:
        """Each call of a library's function, with that function's path."""
        calls = [use.site for use in self.uses if use.how in (How.CALLED, How.ARGUMENT)]
        unique = [call for call in dict.fromkeys(calls) if isinstance(call, ast.Call)]
        sites = [site for call in unique for site in self._program.calls.targets(call)]
        found = [(site, site.callee.path) for site in sites if isinstance(site.callee, Imported)]
        found = [(site, path) for site, path in found if not is_replaced(self._program, path)]
        return sorted(found, key=lambda pair: pair[1])

    @cached_property
    def calls(self) -> list[LibraryCall]:
        """The calls that run in the thread of the code around them."""
        here = [
            LibraryCall(site.call, path) for site, path in self._sites if site.manner is not Manner.THREAD
        ]
        return [*here, *self._computed_verbs()]

    def _computed_verbs(self) -> Iterator[LibraryCall]:
        """`getattr(requests, method)(url)` is a request, whatever the method."""
        for use in self.uses:
            if use.how is not How.ARGUMENT or last_name(use.site) != "getattr":
                continue
            assert isinstance(use.node, ast.expr) and isinstance(use.site, ast.Call)
            request = f"{self._values.path(use.node)}.request"
            if clients.blocks(request) and not self._values.path(use.site):
                calls = [self._index.call_of(later.node) for later in self._program.graph.uses(use.site)]
                yield from (LibraryCall(call, request) for call in calls if call)

    # Blocking

    @cached_property
    def blocking(self) -> list[LibraryCall]:
        found: dict[ast.Call, LibraryCall] = {}
        for call, path in self.calls:
            if clients.blocks(path) and not self._is_taken_for_async(call, path) and self._waits(call, path):
                found.setdefault(call, LibraryCall(call, path))
        return list(found.values())

    def _is_taken_for_async(self, call: ast.Call, path: str) -> bool:
        """That is a mismatch, and a fault of its own."""
        parent = self._index.parents[call]
        is_async = isinstance(parent, ast.Await) or is_async_construct(self._program, parent)
        return is_async and path in self._values.paths(call.func)

    def _waits(self, call: ast.Call, path: str) -> bool:
        """Whether the arguments, and the way in which the object was set up, leave anything to wait for."""
        if path in _CONNECT_IF_GIVEN_A_HOST:
            return bool(call.args or call.keywords)
        if path == "time.sleep":
            return not call.args or self._values.of(call.args[0]).truth is not False
        if path.endswith("Executor().map"):  # What waits is the reading of its results.
            return not isinstance(self._index.parents[call], ast.Expr)
        if path.startswith(_MAY_BE_POLLED) and "()" in path:
            return not self._is_polled(call)
        if path.startswith("sqlite3."):
            return not self._is_all_in_memory
        return not (path.startswith("socket.") and "()" in path and self._has_quick_sockets)

    def _is_polled(self, call: ast.Call) -> bool:
        """Whether it gives up at once, or the function has awaited the end in a way of its own."""
        limit = call.args[0] if call.args else keyword(call, "timeout")
        if getattr(limit, "value", None) == 0:
            return True
        scope = self._index.scope_of(call)
        polls = [
            poll for poll in scope.all(ast.Call) if last_name(poll) in _POLLS and poll.lineno < call.lineno
        ]
        return bool(polls and scope.all(ast.Await))

    @cached_property
    def _is_all_in_memory(self) -> bool:
        connections = [site for site, path in self._sites if path in _OPEN_SQLITE]
        names = [site.args[0] if site.args else keyword(site.call, "database") for site in connections]
        return all(self._values.of(name).text == ":memory:" for name in names)

    @cached_property
    def _has_quick_sockets(self) -> bool:
        return bool(self._index.calls("setblocking") or self._index.mentions("SOCK_DGRAM"))

    def later_reads(self, call: ast.Call, path: str) -> list[Use]:
        """Where the result of a blocking call is read from the other end, by no call that could be moved."""
        result = clients.describe(f"{path}()")
        uses = list(self._program.graph.uses(call))
        asked_to_stream = keyword(call, "stream")
        if asked_to_stream and self._values.of(asked_to_stream).truth is not False:
            return uses
        if result.is_stream:
            return [use for use in uses if not result.blocks or use.how not in _LEAVE_UNREAD]
        return [use for use in uses if unpacks(call) and _reads_in_pieces(use)]

    # Threads

    @cached_property
    def shared_thread_bound(self) -> list[ast.AST]:
        """The uses of objects that belong to one thread, apart from those that never leave one function."""
        found: list[ast.AST] = []
        for call, path in self.calls:
            is_maker = not clients.describe(path.rpartition(".")[0]).is_thread_bound
            if is_maker and clients.describe(f"{path}()").is_thread_bound:
                nodes = [use.node for use in self._program.graph.trail([call], self.is_thread_bound)]
                if not all(self._is_local_to(call, node) for node in nodes):
                    found += [call, *nodes]
        return found

    def _is_local_to(self, maker: ast.Call, node: ast.AST) -> bool:
        scope = self._index.scope_of(maker)
        if isinstance(node, ast.Name) and node.id not in scope.bindings:
            return False
        is_kept = isinstance(node, ast.Attribute) and not self._values.paths(node.value)
        return not is_kept and self._index.scope_of(node) is scope

    def is_thread_bound(self, node: ast.expr) -> bool:
        """Whether it is an object that belongs to one thread, or a method of one."""
        paths = self._values.paths(node)
        owners = [path.rpartition(".")[0] for path in paths if not path.endswith(("()", "[]"))]
        return any(clients.describe(path).is_thread_bound for path in (*paths, *owners))

    # Awaiting

    @cached_property
    def awaitable(self) -> list[LibraryCall]:
        """The calls that surely give something to await, or that hand such a function to a thread."""
        found = {}
        for site, path in self._sites:
            if clients.needs_await(path) and not self._hands_on_async_function(site):
                rivals = [s.callee for s in self._program.calls.targets(site.call) if s.manner is site.manner]
                paths = [getattr(callee, "path", "") for callee in rivals if callee.truth is not False]
                if all(map(clients.needs_await, paths)):
                    found[site.call] = LibraryCall(site.call, path)
        return list(found.values())

    def _hands_on_async_function(self, runner: Site) -> bool:
        """Then the fault is that function's, and not the runner's."""
        return runner.manner is Manner.DIRECT and handed_to_thread(self._program, runner.call) is not None

    @cached_property
    def futures(self) -> list[LibraryCall]:
        return [found for found in self.calls if clients.gives_future(found.path)]


def _is_worth_following(value: Value) -> bool:
    return (
        clients.is_worth_following(value.path) if isinstance(value, Imported) else isinstance(value, Partial)
    )


def _reads_in_pieces(use: Use) -> bool:
    return use.how is How.ITERATED or (use.how is How.ATTRIBUTE and last_name(use.site).startswith("iter_"))

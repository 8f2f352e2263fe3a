"""What is held where a node runs, in its own function or in a caller: a lock, a transaction, an alarm."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property, partial
from typing import NamedTuple

from . import clients
from .calls import Site
from .client_uses import ClientUses
from .guards import block_of
from .library import Imported
from .objects import Generator, Instance, OwnFunction
from .program import Program
from .scopes import Function, Routine, Scope, keyword, last_name
from .search import Search
from .source import end_of, start_of
from .value import UNKNOWN, Constant, Value


class Held(Enum):
    THREAD_LOCK = auto()
    TRANSACTION = auto()
    ALARM = auto()  # a signal that will be raised in whatever the main thread is then doing
    ASYNC_LOCK = auto()
    SOMETHING = auto()  # a context or a setting of the whole process, which other tasks may notice


Position = tuple[int, int]


class _Change(NamedTuple):
    """A call that takes something, or gives it back."""

    call: ast.Call
    held: Held
    takes: bool


class _Stretch(NamedTuple):
    held: Held
    start: Position
    end: Position


_FOR_GOOD = (1 << 30, 0)
_LOCK_KINDS = ("Lock", "RLock", "Semaphore", "BoundedSemaphore", "Condition")
_THREAD_LOCKS = [f"{module}.{kind}()" for module in ("threading", "multiprocessing") for kind in _LOCK_KINDS]
_FILE_LOCKS = ("filelock.", "portalocker.", "fasteners.")
_STACKS = ("contextlib.ExitStack()", "contextlib.AsyncExitStack()")
# Contexts that concern no other task.
_PRIVATE = (
    *("builtins.open()", "contextlib.suppress()", "contextlib.nullcontext()", *_STACKS),
    *("tempfile.", "io.", "zipfile.", "tarfile.", "gzip.", "pathlib.", "PIL."),
)
_PROCESS_WIDE = {
    "signal.alarm": Held.ALARM,
    "signal.setitimer": Held.ALARM,
    "fcntl.flock": Held.THREAD_LOCK,
    "fcntl.lockf": Held.THREAD_LOCK,
    "os.chdir": Held.SOMETHING,
    "random.seed": Held.SOMETHING,
    "os.umask": Held.SOMETHING,
    "locale.setlocale": Held.SOMETHING,
}
_PLAIN_WRAPPERS = ("contextmanager", "asynccontextmanager", "wraps", "staticmethod", "classmethod")
_BRANCHES = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.match_case)


class Holding:
    def __init__(self, program: Program, libraries: ClientUses) -> None:
        self._program = program
        self._index = program.index
        self._values = program.values
        self._libraries = libraries
        self._contexts: dict[ast.expr, set[Held]] = {}
        self._stretches: dict[Scope, list[_Stretch]] = {}
        self._by_callers = {held: Search(partial(self._on_entry, held), self._callers) for held in Held}

    def is_held(self, held: Held, node: ast.AST) -> bool:
        """Whether it may be held there, on any way to the node."""
        return held in self.within_function(node) or bool(
            self._by_callers[held].find(self._index.scope_of(node))
        )

    def within_function(self, node: ast.AST) -> set[Held]:
        """What the node's own function has taken."""
        place = end_of(node)
        stretches = self._stretches_of(self._index.scope_of(node))
        found = {stretch.held for stretch in stretches if stretch.start < place <= stretch.end}
        for child, parent in self._index.ancestors(node):
            if isinstance(parent, ast.With | ast.AsyncWith):
                entered = (
                    parent.items[: parent.items.index(child)]
                    if isinstance(child, ast.withitem)
                    else parent.items
                )
                for item in entered:
                    found |= self.by_context(item.context_expr, isinstance(parent, ast.AsyncWith))
        return found

    # Callers

    def _sites(self, scope: Scope) -> list[Site]:
        """The calls that wait while a function runs. One that starts a task or a thread does not."""
        reach = self._program.reach
        sites = reach.sites_of(scope) if isinstance(scope, Routine) else []
        return [site for site in sites if reach.runs_on_same_thread(site) and not self.starts_task(site.call)]

    def starts_task(self, call: ast.Call) -> bool:
        parent = self._index.parents[call]
        return isinstance(parent, ast.Call) and last_name(parent) in ("create_task", "ensure_future")

    def _callers(self, scope: Scope) -> list[Scope]:
        return [self._index.scope_of(site.call) for site in self._sites(scope)]

    def _on_entry(self, held: Held, scope: Scope) -> bool:
        return held in self._by_decorators(scope) or any(
            held in self.within_function(site.call) for site in self._sites(scope)
        )

    def _by_decorators(self, scope: Scope) -> set[Held]:
        found = set()
        for node in getattr(scope.node, "decorator_list", ()):
            if last_name(node) not in _PLAIN_WRAPPERS:
                found.add(Held.SOMETHING)
            for decorator in self._values.of(node).each(OwnFunction):
                for parameter in decorator.function.call_parameters[:1]:
                    for use in self._program.graph.uses(parameter.node):
                        found |= self.within_function(use.node)
        return found

    # `with`

    def by_context(self, context: ast.expr, is_async: bool) -> set[Held]:
        if context not in self._contexts:
            self._contexts[context] = set()  # for a context manager that enters itself
            values = self._values.of(context).without_none or [UNKNOWN]
            found = {held for value in values for held in self._by_value(value, is_async)}
            if not isinstance(context, ast.Call) and not all(map(_is_followed, values)):
                found |= self._by_kept_object(is_async)
            self._contexts[context] = found
        return self._contexts[context]

    def _by_kept_object(self, is_async: bool) -> set[Held]:
        """An object that is kept to be entered again and again, and cannot be followed, may be a lock."""
        if is_async:
            return {Held.ASYNC_LOCK}
        mentions = [node for kind in _LOCK_KINDS for node in self._index.mentions(kind)]
        has_locks = any(f"{self._values.path(node)}()" in _THREAD_LOCKS for node in mentions)
        return {Held.THREAD_LOCK} if has_locks else set()

    def _by_value(self, value: Value, is_async: bool) -> Iterator[Held]:
        if isinstance(value, Generator):
            for pause in value.function.all(ast.Yield):
                yield from self.within_function(pause)
        elif isinstance(value, Instance):
            for name in ("__enter__", "__aenter__"):
                for method in value.attribute(name, self._program).each(OwnFunction):
                    yield from self._left_held(method.function)
        elif isinstance(value, Imported) and (lock := self._as_lock(value.path)):
            yield lock
        if not (is_async or _is_private(value)):
            yield Held.SOMETHING

    def _as_lock(self, path: str) -> Held | None:
        if path in _THREAD_LOCKS or path.startswith(_FILE_LOCKS):
            return Held.THREAD_LOCK
        is_semaphore = path in ("asyncio.Semaphore()", "asyncio.BoundedSemaphore()")
        is_lock = path in ("asyncio.Lock()", "asyncio.Condition()") or (
            is_semaphore and self._semaphores_admit_one
        )
        return Held.ASYNC_LOCK if is_lock else None

    @cached_property
    def _semaphores_admit_one(self) -> bool:
        made = [call for call, path in self._libraries.calls if path.endswith("Semaphore")]
        limits = [limit for call in made for limit in (*call.args, *(given.value for given in call.keywords))]
        return all(getattr(self._values.of(limit).only, "value", None) == 1 for limit in limits)

    # Calls that take or give back

    def _stretches_of(self, scope: Scope) -> list[_Stretch]:
        if scope not in self._stretches:
            self._stretches[scope] = self._measure(self._changes.get(scope, []))
        return self._stretches[scope]

    def _left_held(self, scope: Scope) -> set[Held]:
        return {stretch.held for stretch in self._stretches_of(scope) if stretch.end == _FOR_GOOD}

    def _measure(self, changes: list[_Change]) -> list[_Stretch]:
        releases = [change for change in changes if not change.takes]
        stretches = []
        for call, held, _ in (change for change in changes if change.takes):
            ends = [
                start_of(r.call) for r in releases if r.held is held and self._surely_follows(r.call, call)
            ]
            ends += [end_of(block) for block in self._closing_blocks(call)]
            stretches.append(_Stretch(held, end_of(call), min(ends, default=_FOR_GOOD)))
        return stretches

    def _surely_follows(self, later: ast.Call, earlier: ast.Call) -> bool:
        """Whether it comes after the other, and in no branch that was not decided by then."""
        if start_of(later) < start_of(earlier):
            return False
        for child, parent in self._index.ancestors(later):
            if isinstance(parent, _BRANCHES) and isinstance(child, ast.stmt):
                is_first_branch = block_of(child, parent) is parent.body and not isinstance(
                    parent, ast.match_case
                )
                return start_of(parent if is_first_branch else block_of(child, parent)[0]) < start_of(earlier)
        return True

    def _closing_blocks(self, call: ast.Call) -> Iterator[ast.AST]:
        """The `with` statements around a call that undo it: those of its stack, or of its connection."""
        owner = self._values.path(call.func).rpartition(".")[0]
        for _, parent in self._index.ancestors(call):
            if isinstance(parent, ast.With | ast.AsyncWith):
                paths = [self._values.path(item.context_expr) for item in parent.items]
                if any(path and owner.startswith(path) for path in paths):
                    yield parent

    @cached_property
    def _changes(self) -> dict[Scope, list[_Change]]:
        """By scope. A call of a function that only takes, or only gives back, does the same."""
        changes: dict[Scope, list[_Change]] = defaultdict(list)
        pending = list(self._direct_changes())
        for change in pending:
            changes[self._index.scope_of(change.call)].append(change)
        passed_on = set()
        for change in pending:
            scope = self._index.scope_of(change.call)
            is_undone = any(
                other.held is change.held and other.takes != change.takes for other in changes[scope]
            )
            if (scope, change.held) in passed_on or is_undone or not _is_plain_function(scope):
                continue
            passed_on.add((scope, change.held))
            if not any(self._closing_blocks(change.call)) and change.held is not Held.TRANSACTION:
                for site in self._sites(scope):
                    pending.append(change._replace(call=site.call))
                    changes[self._index.scope_of(site.call)].append(pending[-1])
        return changes

    def _direct_changes(self) -> Iterator[_Change]:
        for call in self._index.calls("acquire", "release", "enter_context", "enter_async_context"):
            yield from self._lock_changes(call)
        for call in self._index.calls(*(path.rpartition(".")[2] for path in _PROCESS_WIDE)):
            if held := _PROCESS_WIDE.get(self._values.path(call.func)):
                yield _Change(call, held, not self._undoes(call))
        for call in self._index.calls("open", "write_text", "write_bytes"):
            if self._writes_fixed_file(call):
                yield _Change(call, Held.SOMETHING, True)
        for call, path in self._libraries.calls:
            owner, _, name = path.rpartition(".")
            if clients.describe(owner).has_transactions:
                if name in ("commit", "rollback", "close"):
                    yield _Change(call, Held.TRANSACTION, False)
                elif name.startswith("execute") and not self._only_reads(call):
                    yield _Change(call, Held.TRANSACTION, True)

    def _lock_changes(self, call: ast.Call) -> Iterator[_Change]:
        name = last_name(call)
        if name.startswith("enter_") and call.args:
            for value in self._values.of(call.args[0]):
                lock = self._as_lock(value.path) if isinstance(value, Imported) else None
                if lock or not (name == "enter_async_context" or _is_private(value)):
                    yield _Change(call, lock or Held.SOMETHING, True)
        elif isinstance(call.func, ast.Attribute):
            locks = {self._as_lock(path) for path in self._values.paths(call.func.value)} - {None}
            is_awaited = isinstance(self._index.parents[call], ast.Await)
            for lock in locks or ([] if is_awaited else [Held.SOMETHING]):
                yield _Change(call, lock or Held.SOMETHING, name == "acquire")

    def _writes_fixed_file(self, call: ast.Call) -> bool:
        """Whether it replaces a file that has the same name in every call."""
        if self._values.path(call.func) == "builtins.open":
            mode = self._values.of(call.args[1] if len(call.args) > 1 else keyword(call, "mode")).text
            names = call.args[:1] if "w" in (mode or "") else []
        elif isinstance(call.func, ast.Attribute) and call.func.attr != "open":
            makers = self._program.origins.of(call.func.value)
            names = [name for maker in makers if isinstance(maker, ast.Call) for name in maker.args[-1:]]
        else:
            return False
        return any(self._values.of(name).text for name in names)

    def _undoes(self, call: ast.Call) -> bool:
        """As `alarm(0)` and `flock(file, LOCK_UN)` do."""
        last = self._values.of(call.args[-1]).only if call.args else UNKNOWN
        return last == Imported("fcntl.LOCK_UN") or (isinstance(last, Constant) and not last.value)

    def _only_reads(self, call: ast.Call) -> bool:
        statement = self._values.of(call.args[0]).text if call.args else None
        return statement is not None and statement.lstrip().lower().startswith(("select", "pragma"))


def _is_followed(value: Value) -> bool:
    """Not so for an item of a library's container, such as a `defaultdict`."""
    return value is not UNKNOWN and not (isinstance(value, Imported) and value.path.endswith("[]"))


def _is_private(value: Value) -> bool:
    if not isinstance(value, Imported):
        return False
    return value.path.startswith(_PRIVATE) or clients.describe(value.path).style is not None


def _is_plain_function(scope: Scope) -> bool:
    return isinstance(scope, Function) and not scope.is_generator

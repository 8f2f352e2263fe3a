"""What becomes of a coroutine: it may be awaited, it is taken for its result, or it is let go."""

import ast
from collections.abc import Callable, Iterable
from enum import Enum, auto

from ..calls import Manner, Site
from ..evaluation.library import LOGGERS, Imported
from ..evaluation.objects import OwnClass
from ..evaluation.value import Coroutine, Method, Pending, Value
from ..following.uses import How, Use
from ..program import Program
from ..scopes import last_name, text_of
from . import clients


class Fate(Enum):
    """In rising order of weight: a coroutine has the weightiest fate that any of its uses gives it."""

    DROPPED = auto()  # or only tested or logged, so the code may well work without it
    MISTAKEN = auto()  # for its result, in a way that raises nothing here: put into text or handed out
    UNCLEAR = auto()
    MISUSED = auto()  # in a way that no coroutine survives
    AWAITED = auto()

    @property
    def is_forgotten(self) -> bool:
        return self not in (Fate.UNCLEAR, Fate.AWAITED)


_RAISE_ON_A_COROUTINE = (
    How.ATTRIBUTE,
    How.ITEM,
    How.ITERATED,
    How.UNPACKED,
    How.SPREAD,
    How.OPERAND,
    How.CALLED,
)
_ERRORS = ("TypeError", "AttributeError")
_MAY_BE_SKIPPED = (ast.For, ast.AsyncFor, ast.ExceptHandler, ast.match_case)
_OWN_ATTRIBUTES = (
    "close",
    "send",
    "throw",
    "__await__",
    "__aenter__",
    "__aexit__",
    "cr_code",
    "cr_frame",
    "cr_running",
    "__name__",
)
_FUTURES_ATTRIBUTES = ("result", "exception", "done", "cancel", "cancelled", "add_done_callback")
_RUN_COROUTINES = ("asyncio.", "inspect.", "anyio.")
_RUN_IN_THREADS = ("starlette", "fastapi")
_TAKE_DATA = (
    *(
        "json.",
        "re.",
        "base64.",
        "logging.",
        "loguru.",
        "html.",
        "os.path.",
        "io.",
        "hashlib.",
        "urllib.parse.",
    ),
    *("builtins.print", "builtins.len", "builtins.str", "builtins.int", "builtins.float", "builtins.bool"),
    *("builtins.getattr", "builtins.hasattr", "builtins.isinstance", "builtins.type", "builtins.open"),
    *("bs4.", "fastapi.responses.", "starlette.responses."),
)
# These hand on what is inside their argument.
_TAKE_COLLECTIONS = (
    "list",
    "dict",
    "set",
    "tuple",
    "sorted",
    "enumerate",
    "zip",
    "reversed",
    "sum",
    "any",
    "all",
)
_TAKE_ELEMENTS = ("extend", "update")
_MAY_KEEP = ("append", "add", "insert", "setdefault", *_TAKE_ELEMENTS)


def handed_to_thread(program: Program, call: ast.Call) -> Site | None:
    """The async function that a call runs in a thread, where it only makes a coroutine."""
    sites = [site for site in program.calls.targets(call) if site.manner is Manner.THREAD]
    return next((site for site in sites if _is_async(site.callee)), None)


def _is_async(callee: Value) -> bool:
    return callee.is_async or (isinstance(callee, Imported) and clients.needs_await(callee.path))


class Fates:
    def __init__(self, program: Program, takes_data: Callable[[Use], bool]) -> None:
        """`takes_data` says whether the host, when it is handed a value in that way, never awaits it."""
        self._program = program
        self._values = program.values
        self._host_takes_data = takes_data

    def of(self, call: ast.Call) -> Fate:
        """For a call that makes a coroutine, or that has a thread make one."""
        parent = self._program.index.parents[call]
        if handed_to_thread(self._program, call):
            return self._after_thread(call)
        return Fate.AWAITED if isinstance(parent, ast.Await) else self._of_value(call)

    def surely_spoils(self, call: ast.Call) -> bool:
        """Whether every path from a call takes its coroutine for a result, and catches no error."""
        uses = self._program.graph.uses(call)
        mistakes = [use for use in uses if self._by_use(use) in (Fate.MISTAKEN, Fate.MISUSED)]
        catcher = self._program.guards.catcher
        uncaught = [use.node for use in mistakes if not any(catcher(use.node, error) for error in _ERRORS)]
        return any(self._always_follows(node, call) for node in uncaught)

    def _always_follows(self, node: ast.AST, call: ast.Call) -> bool:
        guards, index = self._program.guards, self._program.index
        if index.scope_of(node) is not index.scope_of(call):
            return False
        around_call = {parent for _, parent in index.ancestors(call)}
        loops = [parent for _, parent in index.ancestors(node) if isinstance(parent, _MAY_BE_SKIPPED)]
        if any(loop not in around_call and getattr(loop, "iter", None) is not node for loop in loops):
            return False
        # A test of the coroutine itself always goes the same way.
        tests = [guard.test for guard in set(guards.at(node)) - set(guards.at(call))]
        return all(self._values.truth(test) is not None for test in tests)

    def is_misused_future(self, call: ast.Call) -> bool:
        """A future runs by itself, and may be kept, tested or let go. It still is not its result."""
        uses = self._program.graph.uses(call)
        others = [use for use in uses if getattr(use.site, "attr", "") not in _FUTURES_ATTRIBUTES]
        return _weightiest(map(self._by_use, others)) is Fate.MISUSED

    def _after_thread(self, handing: ast.Call) -> Fate:
        """Code that means to await a thread's result a second time is so rare that it has to be seen."""
        trail = self._program.graph.trail([handing], lambda node: self._values.of(node).are_all(Pending))
        results = [use.site for use in trail if use.how is How.AWAITED]
        fate = _weightiest(self._of_value(result) for result in results)
        return Fate.MISTAKEN if fate is Fate.UNCLEAR else fate

    def _of_value(self, node: ast.AST) -> Fate:
        uses = self._program.graph.uses(node)
        if uses:
            return _weightiest(map(self._by_use, uses))
        # Nothing reads it. If it is returned, that is because no caller is in the file.
        is_kept = isinstance(self._program.index.parents[node], ast.Assign | ast.AnnAssign)
        return Fate.DROPPED if is_kept else Fate.UNCLEAR

    def _by_use(self, use: Use) -> Fate:
        if use.how in (How.DROPPED, How.CONTAINED, How.TESTED, How.COMPARED) or self._is_logged(use):
            return Fate.DROPPED
        if use.how is How.ARGUMENT and isinstance(use.site, ast.Call):
            return self._as_argument(use, use.site)
        is_looked_up = use.how is How.KEY and type(getattr(use.site, "ctx", None)) is ast.Load
        if use.how is How.FORMATTED or is_looked_up or self._host_takes_data(use):
            return Fate.MISTAKEN
        if use.is_nested:
            return Fate.UNCLEAR
        if use.how in (How.AWAITED, How.ENTERED) and not self._is_refused(use):
            return Fate.AWAITED
        if use.how is How.ATTRIBUTE and getattr(use.site, "attr", "") in _OWN_ATTRIBUTES:
            return Fate.AWAITED
        if use.how in (*_RAISE_ON_A_COROUTINE, How.ENTERED):
            return Fate.MISUSED if self._gets_there(use) else Fate.DROPPED
        return Fate.UNCLEAR

    def _is_logged(self, use: Use) -> bool:
        parents = self._program.index.parents
        call = parents[parents[use.site]] if use.how is How.FORMATTED else use.site
        is_argument = use.how in (How.FORMATTED, How.ARGUMENT) and isinstance(call, ast.Call)
        return is_argument and self._values.path(getattr(call, "func", None)).startswith(LOGGERS)

    def _is_refused(self, use: Use) -> bool:
        """A library's awaitable may be a context manager too. A plain coroutine is none."""
        values = self._values.of(use.node) if isinstance(use.node, ast.expr) else None
        return use.how is How.ENTERED and values is not None and values.are_all(Coroutine)

    def _gets_there(self, use: Use) -> bool:
        """Not so behind a test such as `isinstance(value, dict)`."""
        return not isinstance(use.node, ast.expr) or any(not v.kind for v in self._values.of(use.node))

    def _as_argument(self, use: Use, call: ast.Call) -> Fate:
        path = self._values.path(call.func)
        if path.startswith(_RUN_COROUTINES) or self._asks_if_awaitable(call, path):
            return Fate.AWAITED
        if path.removeprefix("builtins.") in _TAKE_COLLECTIONS:
            return Fate.UNCLEAR if use.is_nested else Fate.MISUSED
        callees = self._values.of(call.func).without_none
        if callees.are_all(Method) and last_name(call) in _TAKE_ELEMENTS and use.node in call.args:
            return Fate.UNCLEAR if use.is_nested else Fate.MISUSED
        takes_data = callees and all(map(self._takes_data, callees))
        return Fate.MISTAKEN if takes_data or self._host_takes_data(use) else Fate.UNCLEAR

    def _asks_if_awaitable(self, call: ast.Call, path: str) -> bool:
        if path not in ("builtins.hasattr", "builtins.getattr", "builtins.isinstance") or len(call.args) < 2:
            return False
        asked = call.args[1]
        classes = [self._values.path(part) for part in getattr(asked, "elts", [asked])]
        is_type = any(cls.endswith(("Awaitable", "Coroutine", "CoroutineType", "Future")) for cls in classes)
        return is_type or text_of(asked) in _OWN_ATTRIBUTES

    def _takes_data(self, callee: Value) -> bool:
        if isinstance(callee, Method):
            return callee.name not in _MAY_KEEP
        if isinstance(callee, OwnClass):
            return "pydantic.BaseModel" in self._program.classes.foreign_bases(callee.cls)
        if not isinstance(callee, Imported):
            return False
        is_a_clients = clients.blocks(callee.path) or clients.needs_await(callee.path)
        return callee.path.startswith(_TAKE_DATA) or (is_a_clients and callee.package not in _RUN_IN_THREADS)


def _weightiest(fates: Iterable[Fate]) -> Fate:
    return max(fates, key=lambda fate: fate.value, default=Fate.DROPPED)

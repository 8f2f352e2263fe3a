"""What calling a function does, with all that it calls in turn, as far as loops and threads care."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from ..calls import Site
from ..evaluation.library import Imported
from ..evaluation.objects import Instance, OwnClass, OwnFunction
from ..evaluation.value import UNKNOWN, Method
from ..program import Program
from ..scopes import Routine, Scope, last_name, text_of
from ..search import Search
from ..source import start_of
from .client_uses import ClientUses
from .held import Held
from .holding import Holding

# Modules that only compute, or only read the clock or the environment.
COMPUTING_MODULES = (
    *("abc.", "ast.", "base64.", "binascii.", "bisect.", "calendar.", "cmath.", "codecs.", "collections."),
    *("colorsys.", "copy.", "csv.", "dataclasses.", "datetime.", "decimal.", "difflib.", "email.", "enum."),
    *(
        "fnmatch.",
        "fractions.",
        "functools.",
        "hashlib.",
        "heapq.",
        "hmac.",
        "html.",
        "inspect.",
        "ipaddress.",
    ),
    *("itertools.", "json.", "logging.", "math.", "operator.", "platform.", "pprint.", "random.", "re."),
    *(
        "secrets.",
        "shlex.",
        "statistics.",
        "string.",
        "struct.",
        "textwrap.",
        "time.",
        "traceback.",
        "typing.",
    ),
    *("unicodedata.", "uuid.", "warnings.", "zlib.", "zoneinfo.", "builtins.", "urllib.parse."),
    *("io.StringIO", "io.BytesIO", "os.environ", "os.getenv", "os.urandom"),
    *("os.path.join", "os.path.basename", "os.path.dirname", "os.path.splitext"),
    *("pydantic.", "pytz.", "dateutil.", "fastapi.responses.", "starlette.responses."),
)
_SLOW = ("time.sleep", "builtins.open", "builtins.input", "builtins.eval", "builtins.exec", "codecs.open")
_PLAIN_METHODS = {name for kind in (str, bytes, list, dict, set, int, float, re.Match) for name in dir(kind)}
_PLAIN_METHODS |= {"strftime", "isoformat", "total_seconds", "timestamp", "astimezone", "date", "weekday"}
# Built-in objects have these methods, and so have clients.
_AMBIGUOUS_METHODS = ("get", "update", "insert", "find", "search", "add", "remove", "count")
_RUN_OWN_LOOP = ("asyncio.run", "asyncio.Runner", "asyncio.new_event_loop", "asyncio.set_event_loop")
_READ_THE_ERROR = ("traceback.format_exc", "traceback.print_exc", "sys.exc_info", "sys.exception")
_WAIT_FOR_ANOTHER_TASK = re.compile(
    r"asyncio\.(Event\(\)\.wait|Condition\(\)\.wait\w*|\w*Queue\(\)\.(get|join))"
)


class Effects:
    """Each search gives the first sign that it finds, or None."""

    def __init__(self, program: Program, libraries: ClientUses, holding: Holding) -> None:
        self._program = program
        self._index = program.index
        self._values = program.values
        self._libraries = libraries
        self._holding = holding
        # A call that cannot be shown to return at once.
        self.doubtful_call = Search(self._doubtful_call, program.reach.named_in)
        # A call that makes a coroutine or a task, and so has to be on the loop's thread.
        self.use_of_loop = Search(self._use_of_loop, self.sync_callees)
        # In words, what ties it to the thread that it is called in.
        self.tie_to_thread = Search(self._tie_to_thread, self._callees_and_wrappers)
        self.stop_iteration = Search(self._stop_iteration, self.sync_callees)
        # A loop or a wait that only another task can end.
        self.open_ended_wait = Search(self._open_ended_wait, self._awaited_callees)
        self.async_lock = Search(self._async_lock, self._awaited_callees)

    def sync_callees(self, scope: Scope) -> Iterator[Scope]:
        callees = self._program.reach.run_here(scope)
        return (callee for callee in callees if not (isinstance(callee, Routine) and callee.is_async))

    def _callees_and_wrappers(self, scope: Scope) -> Iterator[Scope]:
        yield from self.sync_callees(scope)
        for node in getattr(scope.node, "decorator_list", ()):
            for decorator in self._values.of(node).each(OwnFunction):
                yield from self._index.children(decorator.function)

    def _awaited_callees(self, scope: Scope) -> Iterator[Scope]:
        for site in self._program.reach.sites_in(scope):
            if site.function and site.function.is_async and not self._holding.starts_task(site.call):
                yield site.function

    def _calls(self, scope: Scope) -> list[ast.Call]:
        return sorted(scope.all(ast.Call), key=start_of)

    # Returning at once

    def _doubtful_call(self, scope: Scope) -> ast.Call | None:
        targets = self._program.calls.targets
        return next(
            (call for call in self._calls(scope) if not all(map(self._is_quick, targets(call)))), None
        )

    def _is_quick(self, site: Site) -> bool:
        callee, named = site.callee, site.call.func
        if isinstance(callee, OwnFunction):
            return self._program.reach.is_called_in_place(callee.function)  # Its calls are judged in turn.
        if isinstance(callee, OwnClass):
            return all(
                base and base.startswith(COMPUTING_MODULES)
                for base in self._program.classes.foreign_bases(callee.cls)
            )
        if isinstance(callee, Imported):
            is_computed = callee.path == "builtins.getattr" and not any(map(text_of, site.args[1:2]))
            return (
                callee.path.startswith(COMPUTING_MODULES)
                and not callee.path.startswith(_SLOW)
                and not is_computed
            )
        if isinstance(callee, Method) or callee.kind:
            return True
        return isinstance(named, ast.Attribute) and self._is_plain_method(named)

    def _is_plain_method(self, method: ast.Attribute) -> bool:
        """Whether a method that cannot be followed is a model's, or that of text, a list or a dict."""
        owners = self._values.of(method.value).without_none
        if method.attr.startswith("model_") and owners.are_all((Instance, OwnClass)):
            return True
        if not all(owner is UNKNOWN or owner.kind or isinstance(owner, Imported) for owner in owners):
            return False
        is_kept = isinstance(method.value, ast.Attribute)
        may_be_a_client = is_kept and method.attr in _AMBIGUOUS_METHODS and self._imports_slow_code
        return method.attr in _PLAIN_METHODS and not may_be_a_client

    @cached_property
    def _imports_slow_code(self) -> bool:
        imports = [self._program.names.read_import(alias) for alias in self._index.all(ast.alias)]
        return any(
            not (found.is_standard or f"{found.path}.".startswith(COMPUTING_MODULES)) for found in imports
        )

    # Threads

    def _use_of_loop(self, scope: Scope) -> ast.Call | None:
        return next((call for call in self._calls(scope) if self._needs_loop(call)), None)

    def _needs_loop(self, call: ast.Call) -> bool:
        if any(callee.is_async for callee in self._values.of(call.func)):
            return not self._program.reach.goes_to_another_loop(call)
        path = self._values.path(call.func)
        return path.startswith("asyncio.") and not path.startswith(_RUN_OWN_LOOP)

    def _tie_to_thread(self, scope: Scope) -> str | None:
        if scope in self._scopes_with_bound_objects:
            return "uses an object that belongs to one thread"
        for call in self._calls(scope):
            path = self._values.path(call.func)
            if path.startswith("signal."):
                return "uses signals, which only the main thread gets"
            if path == "contextvars.ContextVar().set":
                return "sets a context variable, which its caller would no longer see"
            if path in _READ_THE_ERROR and not self._is_in_handler(call):
                return "reads the error that its caller is handling"
        return None

    def _is_in_handler(self, node: ast.AST) -> bool:
        return any(isinstance(parent, ast.ExceptHandler) for _, parent in self._index.ancestors(node))

    @cached_property
    def _scopes_with_bound_objects(self) -> set[Scope]:
        return {self._index.scope_of(node) for node in self._libraries.shared_thread_bound}

    def _stop_iteration(self, scope: Scope) -> ast.AST | None:
        raises = [node for node in scope.all(ast.Raise) if last_name(node.exc or node) == "StopIteration"]
        raising = [*raises, *filter(self._takes_next, scope.all(ast.Call))]
        catcher = self._program.guards.catcher
        return next((node for node in raising if not catcher(node, "StopIteration")), None)

    def _takes_next(self, call: ast.Call) -> bool:
        """Whether it asks an iterator for an item, with no default."""
        if last_name(call) == "next" and len(call.args) == 1:
            return self._values.path(call.func) == "builtins.next"
        return last_name(call) == "__next__"

    # Waiting

    def _open_ended_wait(self, scope: Scope) -> ast.AST | None:
        for pause in scope.all(ast.Await):
            callee = pause.value.func if isinstance(pause.value, ast.Call) else None
            if _WAIT_FOR_ANOTHER_TASK.fullmatch(self._values.path(callee)):
                return pause
            loops = [parent for _, parent in self._index.ancestors(pause) if isinstance(parent, ast.While)]
            if not all(self._counts_by_itself(loop, scope) for loop in loops):
                return pause
        return None

    def _counts_by_itself(self, loop: ast.While, scope: Scope) -> bool:
        """Whether its test reads a variable of the function that its body assigns."""
        tested = [node.id for node in ast.walk(loop.test) if isinstance(node, ast.Name)]
        bindings = [binding for name in tested for binding in scope.bindings.get(name, ())]
        return any(parent is loop for binding in bindings for _, parent in self._index.ancestors(binding))

    def _async_lock(self, scope: Scope) -> ast.AST | None:
        for block in scope.all(ast.AsyncWith):
            if any(
                Held.ASYNC_LOCK in self._holding.by_context(item.context_expr, True) for item in block.items
            ):
                return block
        acquired = [pause for pause in scope.all(ast.Await) if last_name(pause.value) == "acquire"]
        return acquired[0] if acquired else None

"""What is imported, and what the built-in and standard functions give."""

import ast
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .containers import Display
from .objects import Instance, OwnClass, Partial, Super
from .scopes import Class, keyword, text_of
from .value import (
    ABSENT,
    ANY_KEY,
    ANYTHING,
    MISSING,
    NONE,
    TEXT,
    UNKNOWN,
    Builtin,
    Iteration,
    Method,
    Pending,
    Row,
    Union,
    Value,
    join,
    one,
)

if TYPE_CHECKING:
    from .program import Program

MAX_PATH_STEPS = 10

_RESULTS = {
    str: "builtins.str builtins.repr builtins.format builtins.chr builtins.hex json.dumps textwrap.dedent "
    "html.escape html.unescape urllib.parse.quote urllib.parse.quote_plus urllib.parse.unquote "
    "urllib.parse.urlencode os.getcwd traceback.format_exc",
    int: "builtins.int builtins.len builtins.ord builtins.hash builtins.id",
    float: "builtins.float time.time time.monotonic time.perf_counter",
    bool: "builtins.bool builtins.isinstance builtins.hasattr builtins.callable builtins.any builtins.all",
    bytes: "builtins.bytes base64.b64encode base64.b64decode",
    list: "re.findall re.split os.listdir",
}
_RESULT_KINDS = {path: kind for kind, paths in _RESULTS.items() for path in paths.split()}
_TEXT_RESULTS = {
    str: "capitalize casefold center expandtabs format format_map join ljust lower lstrip removeprefix "
    "removesuffix replace rjust rstrip strip swapcase title translate upper zfill",
    int: "count find index rfind rindex",
    bool: "startswith endswith isalnum isalpha isascii isdecimal isdigit islower isnumeric isspace isupper",
    bytes: "encode",
}
_TEXT_METHODS = {name: one(Builtin(kind)) for kind, names in _TEXT_RESULTS.items() for name in names.split()}
_TEXT_METHODS |= dict.fromkeys(("split", "rsplit", "splitlines"), one(Builtin(list, TEXT)))
_TEXT_METHODS |= dict.fromkeys(("partition", "rpartition"), one(Row((TEXT, TEXT, TEXT))))
_RETURN_NONE = (
    "append",
    "extend",
    "insert",
    "sort",
    "reverse",
    "clear",
    "update",
    "add",
    "remove",
    "discard",
)

# These give their argument back, or a copy that holds the same.
COPIERS = ("copy.copy", "copy.deepcopy", "builtins.dict")
# These run a function in another thread. The number is the function's place among the arguments.
THREAD_RUNNERS = {
    "asyncio.to_thread": 0,
    "anyio.to_thread.run_sync": 0,
    "fastapi.concurrency.run_in_threadpool": 0,
    "starlette.concurrency.run_in_threadpool": 0,
}
_TASK_MAKERS = ("asyncio.create_task", "asyncio.ensure_future", "asyncio.wait_for", "asyncio.shield")
_NOT_BUILTIN_CLASSES = ("pydantic.", "fastapi.", "starlette.", "datetime.", "pathlib.")


@dataclass(frozen=True, slots=True)
class Imported(Value):
    """Something from another module, by the way to it: `requests.Session().get`, or `builtins.len`."""

    path: str

    @property
    def package(self) -> str:
        return self.path.partition(".")[0]

    @property
    def is_custom_class(self) -> bool:
        return self.path.startswith(_NOT_BUILTIN_CLASSES)

    def _then(self, step: str) -> Union:
        is_long = self.path.count(".") + self.path.count("(") + self.path.count("[") >= MAX_PATH_STEPS
        return ANYTHING if is_long else one(Imported(self.path + step))

    def attribute(self, name: str, program: "Program") -> Union:
        return self._then(f".{name}")

    def item(self, key: Hashable, program: "Program") -> Union:
        return join((TEXT, ABSENT)) if self.path == "os.environ" else self._then("[]")

    def result(self, call: ast.Call, program: "Program") -> Union:
        found = program.library.function_result(self.path, call)
        return self._then("()") if found is None else found

    def awaited(self, program: "Program") -> Union:
        return one(self)

    def entered(self, program: "Program") -> Union:
        return one(self)


class Library:
    def __init__(self, program: "Program") -> None:
        self._program = program

    def function_result(self, path: str, call: ast.Call) -> Union | None:
        """None for a function whose result is known only by its path."""
        if kind := _RESULT_KINDS.get(path):
            return one(Builtin(kind))
        values = self._program.values
        if path not in values.paths(call.func):
            return None  # It is called by other code, as in `to_thread(function)`, with other arguments.
        if path == "builtins.super":
            owner = self._program.index.scope_of(call).parent
            return one(Super(owner)) if isinstance(owner, Class) else ANYTHING
        if path == "builtins.dict" and (call.keywords or not call.args):
            return one(Display(call))
        handler = _HANDLERS.get(path)
        if handler and call.args and type(call.args[0]) is not ast.Starred:
            return handler(self, call, values.of(call.args[0]))
        if path.endswith(".run_in_executor") and len(call.args) > 1:
            return self._in_thread(call, values.of(call.args[1]))
        return (
            ANYTHING
            if path.startswith("builtins.") and path[9:].islower() and path != "builtins.open"
            else None
        )

    def _argument(self, call: ast.Call, place: int, name: str = "default") -> Union:
        given = call.args[place] if place < len(call.args) else keyword(call, name)
        return self._program.values.of(given) if given else one(NONE)

    def _copy(self, call: ast.Call, first: Union) -> Union:
        return first

    def _dict(self, call: ast.Call, first: Union) -> Union:
        return Union(value if value.kind is dict else Builtin(dict) for value in first)

    def _list(self, call: ast.Call, first: Union) -> Union:
        return one(Builtin(list, self._program.values.elements(first)))

    def _set(self, call: ast.Call, first: Union) -> Union:
        return one(Builtin(set, self._program.values.elements(first)))

    def _iteration(self, call: ast.Call, first: Union) -> Union:
        return one(Iteration(self._program.values.elements(first)))

    def _enumerate(self, call: ast.Call, first: Union) -> Union:
        return one(Iteration(one(Row((one(Builtin(int)), self._program.values.elements(first))))))

    def _zip(self, call: ast.Call, first: Union) -> Union:
        values = self._program.values
        return one(Iteration(one(Row(tuple(values.elements(values.of(arg)) for arg in call.args)))))

    def _next(self, call: ast.Call, first: Union) -> Union:
        return join([self._program.values.elements(first), *map(self._program.values.of, call.args[1:])])

    def _type(self, call: ast.Call, first: Union) -> Union:
        return Union(OwnClass(value.cls) if isinstance(value, Instance) else UNKNOWN for value in first)

    def _getattr(self, call: ast.Call, first: Union) -> Union:
        name = text_of(call.args[1]) if len(call.args) > 1 else None
        if name is None:
            return ANYTHING
        values, program = self._program.values, self._program
        if len(call.args) < 3:
            return values.attributes(first, name)
        verdicts = {value: value.has(name, program) for value in first}
        found = values.attributes(Union(value for value in first if verdicts[value] is not False), name)
        return found if all(verdicts.values()) else join((found, self._argument(call, 2)))

    def _environment(self, call: ast.Call, first: Union) -> Union:
        return join((TEXT, self._argument(call, 1)))

    def _cast(self, call: ast.Call, first: Union) -> Union:
        return self._argument(call, 1, "val")

    def _partial(self, call: ast.Call, first: Union) -> Union:
        return one(Partial(call))

    def _substituted(self, call: ast.Call, first: Union) -> Union:
        return TEXT if first.kind is str else ANYTHING

    def _in_thread(self, call: ast.Call, first: Union) -> Union:
        return one(Pending(self._program.values.called(first, call)))

    def _task(self, call: ast.Call, first: Union) -> Union:
        return one(Pending(self._awaited(call, first)))

    def _awaited(self, call: ast.Call, first: Union) -> Union:
        return join(value.awaited(self._program) for value in first)

    def method_result(self, method: Method, call: ast.Call) -> Union:
        owner, name, program = method.owner, method.name, self._program
        if owner.kind is str:
            return _TEXT_METHODS.get(name, ANYTHING)
        if owner.kind is bytes:
            return TEXT if name == "decode" else ANYTHING
        if name in _RETURN_NONE:
            return one(NONE)
        if name == "copy":
            return one(owner)
        if owner.kind is list and name == "pop":
            return owner.element(program)
        return self._dict_method_result(owner, name, call) if owner.kind is dict else ANYTHING

    def _dict_method_result(self, owner: Value, name: str, call: ast.Call) -> Union:
        program = self._program
        if name in ("get", "pop", "setdefault") and call.args:
            return self.or_default(owner.item(program.containers.key(call.args[0]), program), call)
        if name == "keys":
            return one(Iteration(owner.element(program)))
        if name in ("values", "items"):
            items = Union(owner.item(ANY_KEY, program) - ABSENT)
            return one(Iteration(items if name == "values" else one(Row((owner.element(program), items)))))
        return ANYTHING

    def or_default(self, item: Union, call: ast.Call) -> Union:
        """What `get(key, default)` makes of an item."""
        is_sure = MISSING not in item and (UNKNOWN not in item or len(call.args) < 2)
        return item if is_sure else join((Union(item - ABSENT), self._argument(call, 1)))


_HANDLERS: dict[str, Callable[[Library, ast.Call, Union], Union]] = {
    "builtins.dict": Library._dict,
    "builtins.set": Library._set,
    "builtins.enumerate": Library._enumerate,
    "builtins.zip": Library._zip,
    "builtins.next": Library._next,
    "builtins.type": Library._type,
    "builtins.getattr": Library._getattr,
    "typing.cast": Library._cast,
    "functools.partial": Library._partial,
    "re.sub": Library._substituted,
    "asyncio.run": Library._awaited,
    **dict.fromkeys(("copy.copy", "copy.deepcopy", "contextlib.closing"), Library._copy),
    **dict.fromkeys(("builtins.list", "builtins.sorted"), Library._list),
    **dict.fromkeys(("builtins.reversed", "builtins.iter", "builtins.tuple"), Library._iteration),
    **dict.fromkeys(("os.getenv", "os.environ.get"), Library._environment),
    **dict.fromkeys(THREAD_RUNNERS, Library._in_thread),
    **dict.fromkeys(_TASK_MAKERS, Library._task),
}

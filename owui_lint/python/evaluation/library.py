"""What is imported, and what the built-in and standard functions give."""

import ast
from collections.abc import Hashable
from typing import TYPE_CHECKING

from ..records import record
from ..scopes import Class, keyword, text_of
from .containers import Display
from .objects import Instance, OwnClass, Partial, Super
from .value import (
    ABSENT,
    ANYTHING,
    NONE,
    TEXT,
    UNKNOWN,
    Builtin,
    Derived,
    Pair,
    Pending,
    Recipe,
    Union,
    Value,
    join,
    one,
)

if TYPE_CHECKING:
    from ..program import Program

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

# How the paths of functions start that only write to the log.
LOGGERS = ("builtins.print", "logging.", "loguru.")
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


@record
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
        handler = _HANDLERS.get(self.path)
        if handler and call.args and type(call.args[0]) is not ast.Starred:
            return handler(program, call)
        if self.path == "builtins.super":
            owner = program.index.scope_of(call).parent
            is_own = not call.args or program.names.definition(call.args[0]) is owner
            return one(Super(owner)) if is_own and isinstance(owner, Class) else ANYTHING
        if self.path == "builtins.dict":
            return one(Display(call))
        if self.path.endswith(("ExitStack().enter_context", "ExitStack().enter_async_context")) and call.args:
            return (
                one(Pending(call, _entered))
                if "async" in self.path.rpartition(".")[2]
                else _entered(program, call)
            )
        if self.path.endswith(".run_in_executor") and len(call.args) > 1:
            return one(Pending(call, _run_by_executor))
        return self.any_result()

    def any_result(self) -> Union:
        """What it gives whatever its arguments are."""
        if kind := _RESULT_KINDS.get(self.path):
            return one(Builtin(kind))
        package, _, name = self.path.partition(".")
        return ANYTHING if package == "builtins" and name.islower() and name != "open" else self._then("()")

    def awaited(self, program: "Program") -> Union:
        return one(self)

    def entered(self, program: "Program") -> Union:
        return one(self)


@record
class Closing(Value):
    made_at: ast.Call

    def entered(self, program: "Program") -> Union:
        return _argument(program, self.made_at)


def _argument(program: "Program", call: ast.Call, place: int = 0, name: str = "default") -> Union:
    given = call.args[place] if place < len(call.args) else keyword(call, name)
    return program.values.of(given) if given else one(NONE)


def _elements(program: "Program", call: ast.Call) -> Union:
    return program.values.elements(_argument(program, call))


def _second_elements(program: "Program", call: ast.Call) -> Union:
    return program.values.elements(_argument(program, call, 1))


def _numbers(program: "Program", call: ast.Call) -> Union:
    return one(Builtin(int))


def _sequence(kind: type | None, elements: Recipe = _elements) -> Recipe:
    return lambda program, call: one(Derived(kind, call, elements))


def _pairs(first: Recipe, second: Recipe) -> Recipe:
    return _sequence(
        None, lambda program, call: one(Pair(Derived(None, call, first), Derived(None, call, second)))
    )


_zipped = _pairs(_elements, _second_elements)


def _zip(program: "Program", call: ast.Call) -> Union:
    return _zipped(program, call) if len(call.args) == 2 else ANYTHING


def _dict(program: "Program", call: ast.Call) -> Union:
    if call.keywords:
        return one(Display(call))
    return Union(value if value.kind is dict else Builtin(dict) for value in _argument(program, call))


def _next(program: "Program", call: ast.Call) -> Union:
    return join([_elements(program, call), *map(program.values.of, call.args[1:])])


def _type(program: "Program", call: ast.Call) -> Union:
    return Union(
        OwnClass(value.cls) if isinstance(value, Instance) else UNKNOWN for value in _argument(program, call)
    )


def _getattr(program: "Program", call: ast.Call) -> Union:
    owners, name = _argument(program, call), text_of(call.args[1]) if len(call.args) > 1 else None
    if name is None:
        return ANYTHING
    if len(call.args) < 3:
        return program.values.attributes(owners, name)
    verdicts = {owner: owner.has(name, program) for owner in owners}
    found = program.values.attributes(Union(owner for owner in owners if verdicts[owner] is not False), name)
    return found if all(verdicts.values()) else join((found, _argument(program, call, 2)))


def _environment(program: "Program", call: ast.Call) -> Union:
    return join((TEXT, _argument(program, call, 1)))


def _substituted(program: "Program", call: ast.Call) -> Union:
    return Union(Builtin(str) if given.kind is str else UNKNOWN for given in _argument(program, call))


def _awaited(program: "Program", call: ast.Call) -> Union:
    return join(value.awaited(program) for value in _argument(program, call))


def _entered(program: "Program", call: ast.Call) -> Union:
    return join(value.entered(program) for value in _argument(program, call))


def _run_in_thread(program: "Program", call: ast.Call) -> Union:
    return program.values.called_for(_argument(program, call), call)


def _run_by_executor(program: "Program", call: ast.Call) -> Union:
    return program.values.called_for(_argument(program, call, 1), call)


_HANDLERS: dict[str, Recipe] = {
    "builtins.dict": _dict,
    "builtins.set": _sequence(set),
    "builtins.tuple": _sequence(tuple),
    "builtins.enumerate": _pairs(_numbers, _elements),
    "builtins.zip": _zip,
    "builtins.next": _next,
    "builtins.type": _type,
    "builtins.getattr": _getattr,
    "typing.cast": lambda program, call: _argument(program, call, 1, "val"),
    "functools.partial": lambda program, call: one(Partial(call)),
    **dict.fromkeys(("re.sub", "re.compile().sub"), _substituted),
    "asyncio.run": _awaited,
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), _argument),
    "contextlib.closing": lambda program, call: one(Closing(call)),
    **dict.fromkeys(("builtins.list", "builtins.sorted"), _sequence(list)),
    **dict.fromkeys(("builtins.reversed", "builtins.iter"), _sequence(None)),
    **dict.fromkeys(("os.getenv", "os.environ.get"), _environment),
    **dict.fromkeys(THREAD_RUNNERS, lambda program, call: one(Pending(call, _run_in_thread))),
    **dict.fromkeys(_TASK_MAKERS, lambda program, call: one(Pending(call, _awaited))),
}

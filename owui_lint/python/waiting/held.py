"""The kinds of thing that code can hold while it waits, and the library objects that are such."""

import ast
from enum import Enum, auto
from functools import cached_property

from ..evaluation.library import Imported
from ..evaluation.value import UNKNOWN, Value
from ..program import Program
from . import clients


class Held(Enum):
    THREAD_LOCK = auto()
    TRANSACTION = auto()
    ALARM = auto()  # a signal that will be raised in whatever the main thread is then doing
    ASYNC_LOCK = auto()
    SETTING = auto()  # of the whole process, such as its working folder
    SOMETHING = auto()  # a context that cannot be shown to concern no other task


_SEMAPHORES = ("Semaphore", "BoundedSemaphore")
_LOCK_CLASSES = ("Lock", "RLock", "Condition", *_SEMAPHORES)
_THREAD_LOCKS = [
    f"{module}.{name}()" for module in ("threading", "multiprocessing") for name in _LOCK_CLASSES
]
_FILE_LOCKS = ("filelock.", "portalocker.", "fasteners.")
# Contexts that concern no other task.
_PRIVATE = (
    *("builtins.open()", "contextlib.suppress()", "contextlib.nullcontext()", "contextlib.ExitStack()"),
    *("tempfile.", "io.", "zipfile.", "tarfile.", "gzip.", "pathlib.", "PIL."),
)


def is_private(context: Value) -> bool:
    if not isinstance(context, Imported):
        return False
    return context.path.startswith(_PRIVATE) or clients.describe(context.path).style is not None


class Locks:
    def __init__(self, program: Program) -> None:
        self._index = program.index
        self._values = program.values

    def of(self, node: ast.expr, is_async: bool) -> set[Held]:
        """The kinds of lock that an object may be, given that it is entered or acquired."""
        values = self._values.of(node).without_none or [UNKNOWN]
        found = {lock for value in values if (lock := self._by_path(getattr(value, "path", "")))}
        # What cannot be followed, and is kept to be entered again and again, is taken for a lock.
        if not isinstance(node, ast.Call) and not all(map(_is_followed, values)):
            if is_async:
                found.add(Held.ASYNC_LOCK)
            elif self._file_has_thread_locks:
                found.add(Held.THREAD_LOCK)
        return found

    def _by_path(self, path: str) -> Held | None:
        if path in _THREAD_LOCKS or path.startswith(_FILE_LOCKS):
            return Held.THREAD_LOCK
        if path in ("asyncio.Semaphore()", "asyncio.BoundedSemaphore()"):
            return Held.ASYNC_LOCK if self._semaphores_admit_one else None
        return Held.ASYNC_LOCK if path in ("asyncio.Lock()", "asyncio.Condition()") else None

    @cached_property
    def _file_has_thread_locks(self) -> bool:
        mentions = [node for name in _LOCK_CLASSES for node in self._index.mentions(name)]
        return any(f"{self._values.path(node)}()" in _THREAD_LOCKS for node in mentions)

    @cached_property
    def _semaphores_admit_one(self) -> bool:
        made = self._index.calls(*_SEMAPHORES)
        limits = [limit for call in made for limit in (*call.args, *(given.value for given in call.keywords))]
        return all(getattr(self._values.of(limit).only, "value", None) == 1 for limit in limits)


def _is_followed(value: Value) -> bool:
    """Not so for an item of a library's container, such as a `defaultdict`."""
    return value is not UNKNOWN and not (isinstance(value, Imported) and value.path.endswith("[]"))

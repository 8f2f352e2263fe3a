"""What is known about one name in one release of Open WebUI, as the reader finds it."""

from typing import Any, NamedTuple

PACKAGE = "open_webui"

# Names that belong to no module are filed as if these were modules.
APP_STATE = "app.state"
APP_SETTINGS = "app.state.config"
CONFIG_KEYS = "Config"
REGISTRIES = (APP_STATE, APP_SETTINGS, CONFIG_KEYS)


class Entry(NamedTuple):
    """One name of a module: `""` for the module, `Class.name` for a member, `function(name)` for a parameter.

    Other names of the package are written as the module would write them, or else in full.

    | kind         | What it is                                                    |
    |--------------|---------------------------------------------------------------|
    | `module`     |                                                               |
    | `alias`      | another name for `target`, imported or assigned               |
    | `class`      |                                                               |
    | `field`      | a field of a pydantic model                                   |
    | `def`        | a function                                                    |
    | `async`      | a coroutine function                                          |
    | `with`       | a function that gives a context manager                       |
    | `async with` | a function that gives an asynchronous context manager         |
    | `parameter`  | `target` is the default that its `marker` stands for          |
    | `setting`    | a `PersistentConfig`, stored under the key `target`           |
    | `key`        | a key of `Config`, whose default is the variable `target`     |
    | `dict`       | a dict that has exactly `keys`                                |
    | `value`      | anything else                                                 |
    """

    kind: str
    target: str = ""
    # A module or class that may have more names than are listed.
    is_open: bool = False
    bases: tuple[str, ...] = ()
    # What a model does with unknown arguments: `allow`, `forbid`, or `convert` if it rewrites its input.
    extra: str = ""
    is_required: bool = False
    # As in `a,b=,*,c`, without a method's first parameter. None if that cannot be told.
    signature: str | None = None
    # A static or class method, which takes the same arguments when it is called on the class.
    is_static: bool = False
    # A field's or value's type, or a function's result, as in `list[ChatModel]|None`. `f()` and `await f()`
    # stand for the results of those calls, and `Any` or "" for what is not known.
    type: str = ""
    keys: tuple[str, ...] = ()
    # A parameter's default, if it is one that only FastAPI turns into a value: `Depends`, `Form`...
    marker: str = ""
    # What the function does with a parameter: `.name` reads an attribute, `[]` an item, `[][]` an item of
    # each element; `is Class` tests its class; `value` uses a marker in place of its default.
    uses: tuple[str, ...] = ()
    # Where it hands the parameter on, as in `function(0)` or `function(keyword)`.
    handed_to: tuple[str, ...] = ()


Names = dict[str, Entry]
Stored = str | dict[str, Any]

MODULE = Entry("module")
VALUE = Entry("value")


def encode(entry: Entry) -> Stored:
    """The fields that differ from their defaults, or the kind alone."""
    fields = {name: value for name, value in entry._asdict().items() if value != getattr(Entry(""), name)}
    return fields if len(fields) > 1 else entry.kind


def decode(stored: Stored) -> Entry:
    if isinstance(stored, str):
        return Entry(stored)
    fields: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}
    return Entry(**fields)

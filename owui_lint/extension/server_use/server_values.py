"""What the server's own package offers, as values."""

import ast
from collections.abc import Hashable
from types import NoneType

from ...python.evaluation.library import Imported
from ...python.evaluation.value import ANYTHING, NONE, TEXT, Builtin, Row, Union, Value, join, one
from ...python.program import Program
from ...python.records import record
from ...server import api, moves
from ...server.versions import Version
from ..handed import message_helpers

# The injected arguments that are objects of the web framework, by the path of what they are.
FRAMEWORK_OBJECTS = {"__request__": "fastapi.Request()", "__app__": api.APP}

_BUILTINS = {kind.__name__: kind for kind in (str, int, float, bool, bytes, dict, list)}
_MODEL_MAKERS = ("model_validate", "model_validate_json", "model_construct", "model_copy")
_MODEL_RESULTS = {"model_dump": dict, "dict": dict, "model_dump_json": str}
# What neither a model nor a function has. pydantic gives a model `__iter__`, over pairs of name and value.
_PROTOCOLS = (
    *("__getitem__", "__setitem__", "__delitem__", "__len__", "__await__", "__aiter__"),
    *("__enter__", "__aenter__", "keys"),
)


def imported(path: str, server: Version) -> Value | None:
    """None for a path outside the server's package."""
    if path.partition(".")[0] != api.PACKAGE:
        return None
    # A name that moved is judged in its new home, so that mending the import uncovers nothing.
    if api.lookup(path, server).kind == api.MISSING and (home := moves.new_home(path, server)):
        path = f"{home.module}.{path.rpartition('.')[2]}"
    return ServerObject(path, server)


@record
class ServerObject(Imported):
    """A module, class, function or object of the package. `Class()` in the path is an instance."""

    server: Version

    @property
    def symbol(self) -> api.Symbol:
        return api.lookup(self.path, self.server)

    @property
    def label(self) -> str:
        """For messages: `Users.get_user_by_id`, `UserModel.name` or `upload_file`."""
        *_, owner, name = ["", *self.path.replace("()", "").split(".")]
        return f"{owner}.{name}" if owner[:1].isupper() else name

    @property
    def owner(self) -> "ServerObject":
        return ServerObject(self.path.rpartition(".")[0], self.server)

    def member(self, name: str) -> "ServerObject":
        return ServerObject(f"{self.path}.{name}", self.server)

    def _derives_from(self, base: str) -> bool:
        symbol = self.symbol
        is_single = symbol.kind == "class" or (symbol.kind == "instance" and len(symbol.classes) == 1)
        return is_single and api.derives_only_from((*symbol.classes, symbol.path)[0], base, self.server)

    @property
    def is_model(self) -> bool:
        """Whether it is an instance of a pydantic model."""
        return self.symbol.kind == "instance" and self._derives_from(api.MODEL_BASE)

    @property
    def is_model_class(self) -> bool:
        return self.symbol.kind == "class" and self._derives_from(api.MODEL_BASE)

    @property
    def is_table_class(self) -> bool:
        """Whether it is the SQLAlchemy class of a table, such as `User`."""
        return self.symbol.kind == "class" and self._derives_from(api.TABLE_BASE)

    @property
    def is_async(self) -> bool:
        return self.symbol.kind == "async"

    @property
    def is_custom_class(self) -> bool:
        return self.is_model_class or self.is_table_class

    @property
    def takes_data(self) -> bool:
        """Whether it is a function or a model that awaits none of its arguments, as all do but for tasks."""
        is_known = self.symbol.kind in api.CALLABLE or self.is_model_class
        return is_known and self.symbol.module != f"{api.PACKAGE}.tasks"

    def describe(self) -> str:
        if self.symbol.kind == "instance":
            return f"a {self.symbol.classes[0].rpartition('.')[2]} object"
        return "a function" if self.symbol.kind in api.CALLABLE else "an object"

    def has(self, name: str, program: Program) -> bool | None:
        """A name that the target lacks is left open: another release may have it, which OWU801 weighs."""
        if name in _PROTOCOLS and not api.exists(f"{self.path}.{name}", self.server):
            return False if self.is_model or self.symbol.kind in api.CALLABLE else None
        if self.is_model and name in (*_MODEL_MAKERS, *_MODEL_RESULTS):
            return True
        return api.exists(f"{self.path}.{name}", self.server) or None

    def is_instance(self, cls: Value | type, program: Program) -> bool | None:
        if not self.is_model or cls is NoneType:  # It may not have been found.
            return None
        if isinstance(cls, type):
            return cls.__name__ in ("Iterable", "object")
        if isinstance(cls, ServerObject) and cls.is_model_class:
            own = api.lookup(self.symbol.classes[0], self.server)
            return any(base.path == cls.symbol.path for base in api.lineage(own, self.server))
        return True if isinstance(cls, Imported) and cls.path == "pydantic.BaseModel" else None

    def attribute(self, name: str, program: Program) -> Union:
        if self.symbol.kind == api.MISSING:
            return ANYTHING
        if self.symbol.kind == api.UNKNOWN or self.symbol.path == api.APP:  # The app is FastAPI's.
            return Imported.attribute(self, name, program)
        member = self.member(name)
        return member._typed() if member.symbol.kind == "field" else one(member)

    def _typed(self) -> Union:
        return _values_of(api.types_of(self.symbol, self.server), self.server)

    def item(self, key: Hashable, program: Program) -> Union:
        return ANYTHING

    def element(self, program: Program) -> Union:
        return one(_FieldPair((TEXT, ANYTHING))) if self.is_model else ANYTHING

    def result(self, call: ast.Call, program: Program) -> Union:
        kind = self.symbol.kind
        if (picked := message_helpers.result_of(self.symbol.path, call, program)) is not None:
            return picked
        if kind == "class":
            return one(ServerObject(f"{self.symbol.path}()", self.server))
        if kind in ("with", "async with"):
            return one(ContextManager(is_asynchronous=kind == "async with"))
        is_awaited = isinstance(program.index.parents[call], ast.Await)
        if kind == "def" and is_awaited and self in program.values.of(call.func):
            return one(_NeedlesslyAwaited(self._typed()))
        return self._typed() if kind in ("def", "async") else self._inherited_result()

    def _inherited_result(self) -> Union:
        """What a method of pydantic's gives."""
        owner, name = self.owner, self.path.rpartition(".")[2]
        if name in _MODEL_MAKERS and (owner.is_model or owner.is_model_class):
            return one(ServerObject(f"{owner.symbol.path}()", self.server))
        return one(Builtin(_MODEL_RESULTS[name])) if name in _MODEL_RESULTS and owner.is_model else ANYTHING

    def awaited(self, program: Program) -> Union:
        return ANYTHING

    def entered(self, program: Program) -> Union:
        return ANYTHING


@record
class ContextManager(Value):
    """What `get_db()` and its kin give."""

    is_asynchronous: bool

    def describe(self) -> str:
        return "an async context manager" if self.is_asynchronous else "a sync context manager"

    def has(self, name: str, program: Program) -> bool | None:
        if name in ("__enter__", "__aenter__"):
            return self.is_asynchronous == (name == "__aenter__")
        # The session's own methods, and `next` or a loop, need it entered first.
        return False if name in (*_PROTOCOLS, "__iter__", "query", "execute", "commit", "add") else None


@record
class _NeedlesslyAwaited(Value):
    """OWU803 reports the `await` on a sync function. What follows is judged as if it were not there."""

    outcome: Union

    def awaited(self, program: Program) -> Union:
        return self.outcome


@record
class _FieldPair(Row):
    def describe(self) -> str:
        return "a (name, value) pair from a loop over a model"


def _values_of(types: api.Types, server: Version) -> Union:
    """None for "not found" is no value here. Behind a defensive test of the type, it alone would be left."""
    values = join(one(_value_of(each, server)) for each in types) if types else ANYTHING
    found = values.without_none
    if not found or found == values:
        return values
    return found if found.are_all(ServerObject) else join((found, ANYTHING))


def _value_of(known: api.Type, server: Version) -> Value:
    elements = tuple(_values_of(types, server) for types in known.arguments)
    if known.name == "tuple":
        return Row(elements)
    if known.name in _BUILTINS:
        return Builtin(_BUILTINS[known.name], *elements)
    return NONE if known.name == "None" else ServerObject(f"{known.name}()", server)

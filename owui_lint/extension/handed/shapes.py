"""The arguments of tools and hooks as values, which follow the shapes in `server.shapes`."""

import ast
from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from ...python.evaluation.objects import Instance
from ...python.evaluation.value import ABSENT, ANY_KEY, ANYTHING, NONE, NOTHING, Union, Value, join, one
from ...python.program import Program
from ...python.records import record
from ...python.scopes import Class
from ...server import hooks, shapes
from ...server.forms import Field, Kind, ListOf, MapOf, Occasion, Shape, Type

_BUILT_IN: dict[Type, type] = {
    Kind.TEXT: str,
    Kind.NUMBER: int,
    Kind.FLAG: bool,
    Kind.DICT: dict,
    Kind.LIST: list,
}
_ANYTHING_OR_ABSENT = join((ANYTHING, ABSENT))


@record
class Handed(Value):
    """Something that the server passes, or a part of it."""

    form: Type
    key: str  # the argument's name, or the key that it was found under; "" for an element
    absent_when: tuple[Occasion, ...] = ()  # when None, or nothing, is there in its place

    @property
    def kind(self) -> type | None:
        return _BUILT_IN.get(self.form)

    def item(self, key: Hashable, program: Program) -> Union:
        return _ANYTHING_OR_ABSENT if self.kind is dict else Value.item(self, key, program)


@record
class HandedDict(Handed):
    """A dict with known keys, such as `__user__` or a message."""

    form: Shape

    @property
    def kind(self) -> type:
        return dict

    @property
    def truth(self) -> bool | None:
        return True if self.form.is_never_empty else None

    def describe(self) -> str:
        return f"{self.form.name}, a dict"

    def item(self, key: Hashable, program: Program) -> Union:
        if not isinstance(key, str) or key not in self.form.fields:
            return _ANYTHING_OR_ABSENT
        field = self.form.fields[key]
        if field.type is Kind.USER_VALVES:
            return _user_valves(program)
        stored = [program.values.of(store.value) for store in stores_into(self.form, key, program)]
        return join([values_of(field, key), ABSENT if field.missing_when else NOTHING, *stored])

    def sure_keys(self, program: Program) -> list[str]:
        index = program.index
        deleted = [node.value for node in index.all(ast.Subscript) if type(node.ctx) is ast.Del]
        emptied = [
            node.value for name in ("pop", "popitem", "clear") for node in index.attributes.get(name, ())
        ]
        if any(_may_be(self.form, program.values.of(owner)) for owner in (*deleted, *emptied)):
            return []
        fields = self.form.fields.items()
        return [key for key, field in fields if not field.missing_when and field.type is not Kind.USER_VALVES]


@record
class Payload(HandedDict):
    """A hook's `body`, or the `event` of `stream`."""

    hook: str = ""


@record
class HandedList(Handed):
    form: ListOf

    @property
    def kind(self) -> type:
        return list

    def element(self, program: Program) -> Union:
        return values_of(Field(self.form.element), "")


@record
class ContentParts(HandedList):
    """What a message's content is in place of text, when an image is attached."""

    is_rare: bool = False  # whether only temporary chats and API calls bring it here


@record
class HandedMap(Handed):
    form: MapOf

    @property
    def kind(self) -> type:
        return dict

    def item(self, key: Hashable, program: Program) -> Union:
        return join((values_of(Field(self.form.value), ""), ABSENT))


@record
class Channel(Handed):
    """`__event_emitter__` or `__event_call__`: `key` says which."""

    @property
    def truth(self) -> bool:
        return True

    @property
    def is_async(self) -> bool:
        return True

    def describe(self) -> str:
        return "a function"

    def has(self, name: str, program: Program) -> bool | None:
        return name == "__call__" or (None if name.startswith("__") and name != "__getitem__" else False)

    def is_instance(self, cls: Value | type, program: Program) -> bool | None:
        return None if isinstance(cls, Value) else False

    def result(self, call: ast.Call, program: Program) -> Union:
        return one(NONE) if self.key == hooks.EMITTER else ANYTHING


def values_of(field: Field, key: str) -> Union:
    """What an argument or an item may be, if it is there."""
    absent_when = field.none_when + field.missing_when
    found: list[Value]
    match field.type:
        case Shape():
            found = [HandedDict(field.type, key, absent_when)]
        case ListOf():
            found = [HandedList(field.type, key, absent_when)]
        case MapOf():
            found = [HandedMap(field.type, key, absent_when)]
        case Kind.EMITTER | Kind.EVENT_CALL:
            found = [Channel(field.type, key, absent_when)]
        case Kind.CONTENT | Kind.RARE_LIST_CONTENT:
            is_rare = field.type is Kind.RARE_LIST_CONTENT
            found = [Handed(Kind.TEXT, key), ContentParts(ListOf(shapes.CONTENT_PART), key, is_rare=is_rare)]
        case kind if kind in _BUILT_IN:
            found = [Handed(kind, key, absent_when)]
        case _:
            found = [*ANYTHING]
    return Union([*found, NONE] if field.none_when else found)


def _user_valves(program: Program) -> Union:
    main = program.host.main_class
    model = program.classes.defined(main, "UserValves") if main else None
    return one(Instance(model)) if isinstance(model, Class) else _ANYTHING_OR_ABSENT


class Store(NamedTuple):
    """Code that puts an item into a dict."""

    site: ast.expr
    owner: ast.expr
    value: ast.expr | None  # None if it cannot be seen


def stores_into(shape: Shape, key: Hashable, program: Program) -> list[Store]:
    """Where the file itself may set a key of a shape. ANY_KEY stands for keys that are computed."""
    by_key: dict[Hashable, list[Store]] = program.solver.answer(Store, lambda _: _stores(program), {}, {})
    return [store for store in by_key.get(key, ()) if _may_be(shape, program.values.of(store.owner))]


def _may_be(shape: Shape, owners: Union) -> bool:
    # One dict has a shape of its own in each hook, as the metadata does.
    return any(owner.form.name == shape.name for owner in owners.each(HandedDict))


def _stores(program: Program) -> dict[Hashable, list[Store]]:
    index, key_of = program.index, program.containers.key
    found: dict[Hashable, list[Store]] = defaultdict(list)
    for target in index.all(ast.Subscript):
        if type(target.ctx) is ast.Store:
            found[key_of(target.slice)].append(Store(target, target.value, index.assigned(target)))
    for call in index.calls("setdefault", "update"):
        if not isinstance(call.func, ast.Attribute):
            continue
        owner = call.func.value
        if call.func.attr == "setdefault" and call.args:
            found[key_of(call.args[0])].append(Store(call, owner, call.args[-1] if call.args[1:] else None))
            continue
        for given in call.keywords:
            found[given.arg or ANY_KEY].append(Store(call, owner, given.value if given.arg else None))
        for added in call.args:
            pairs = (
                zip(added.keys, added.values, strict=True) if isinstance(added, ast.Dict) else [(None, None)]
            )
            for key, value in pairs:
                found[key_of(key) if key else ANY_KEY].append(Store(call, owner, value if key else None))
    return dict(found)

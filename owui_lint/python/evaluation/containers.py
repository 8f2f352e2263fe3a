"""Dicts, lists, tuples and sets that the file writes out, with all that is later put into them."""

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from types import GeneratorType
from typing import TYPE_CHECKING, NamedTuple

from ..following.uses import How, Use
from ..names import MAX_ALIASES
from ..order.places import literal_key
from ..records import record
from ..scopes import Class, last_name
from .value import ABSENT, ANY_KEY, ANYTHING, MISSING, UNKNOWN, Constant, Union, Value, constant, join, one

if TYPE_CHECKING:
    from ..program import Program

KINDS: dict[type, type] = {
    **dict.fromkeys((ast.Dict, ast.DictComp, ast.Call), dict),  # The call is `dict(key=...)`.
    **dict.fromkeys((ast.List, ast.ListComp), list),
    **dict.fromkeys((ast.Set, ast.SetComp), set),
    ast.Tuple: tuple,
    ast.GeneratorExp: GeneratorType,
}
ADDERS = ("append", "add", "insert", "appendleft", "setdefault")
_MERGERS = ("update", "extend")
_REMOVERS = ("pop", "popitem", "remove", "discard", "clear")


class Entry(NamedTuple):
    """Something that is put into a container."""

    key: Hashable  # a constant or ANY_KEY
    value: ast.expr | None  # None if it cannot be seen
    is_spread: bool = False  # whether the value's own items are put in, as by `**` or `extend`


class Changes(NamedTuple):
    """What code does to a container after it is made, in any order."""

    entries: frozenset[Entry] = frozenset()
    removed: frozenset[Hashable] = frozenset()

    def may_set(self, key: Hashable) -> bool:
        return any(entry.key in (key, ANY_KEY) for entry in self.entries)


_UNSEEN = Entry(ANY_KEY, None)


@record
class Display(Value):
    """The container that a literal or a comprehension makes."""

    node: ast.expr

    @property
    def kind(self) -> type:
        return KINDS[type(self.node)]

    @property
    def truth(self) -> bool | None:
        return bool(self.node.elts) if type(self.node) is ast.Tuple else None

    def entries(self, program: "Program") -> list[Entry]:
        """What it is written with, then what is put in later."""
        containers = program.containers
        later = () if self.kind in (tuple, GeneratorType) else containers.changes(self.node).entries
        return [*containers.written(self.node), *later]

    def keys(self, program: "Program") -> set[Hashable] | None:
        """Every key that a dict may have. None if there may be others."""
        keys = program.containers.keys(self)
        return None if ANY_KEY in keys else keys

    def item(self, key: Hashable, program: "Program") -> Union:
        if self.kind is dict:
            return program.containers.item(self, key)
        if self.kind is tuple and type(key) is int:
            entries = self.entries(program)
            if -len(entries) <= key < len(entries) and not any(entry.is_spread for entry in entries):
                return program.values.of(entries[key].value)
        return Value.item(self, key, program)

    def element(self, program: "Program") -> Union:
        if self.kind is dict:
            return join(
                ANYTHING if key is ANY_KEY else one(constant(key)) for key in program.containers.keys(self)
            )
        return program.containers.element(self)


class Containers:
    def __init__(self, program: "Program") -> None:
        self._program = program
        self._by_key: dict[frozenset[Entry], dict[Hashable, list[Entry]]] = {}
        self._written: dict[ast.expr, list[Entry]] = {}

    def key(self, node: ast.expr) -> Hashable:
        """The constant that a subscript is: written out, or kept where it is assigned once."""
        for _ in range(MAX_ALIASES):
            if type(node) is ast.Constant or not (earlier := self._stands_for(node)):
                break
            node = earlier
        key = literal_key(node)
        return key.value if key else ANY_KEY

    def _stands_for(self, node: ast.expr) -> ast.expr | None:
        """No value is asked for, as keys are kept and must not change while a circle settles."""
        index = self._program.index
        if type(node) is ast.Name:
            bindings = index.bindings(node)
            return index.assigned(bindings[0]) if len(bindings) == 1 else None
        if (
            type(node) is ast.Attribute
            and getattr(node.value, "id", None) == "self"
            and not index.stores(node.attr)
        ):
            cls = index.scope_of(node).parent
            is_plain = isinstance(cls, Class) and self._program.classes.is_plain(cls)
            bindings = (
                self._program.classes.member(cls, node.attr) if is_plain and isinstance(cls, Class) else ()
            )
            return index.assigned(bindings[0]) if len(bindings) == 1 else None
        if (
            type(node) is ast.Call
            and not node.args
            and len(namesakes := index.definitions.get(last_name(node), [])) == 1
        ):
            results = getattr(namesakes[0], "results", [])
            return results[0] if len(results) == 1 else None
        return node.value if type(node) is ast.NamedExpr else None

    def written(self, node: ast.expr) -> list[Entry]:
        if node not in self._written:
            self._written[node] = list(self._read(node))
        return self._written[node]

    def _read(self, node: ast.expr) -> Iterator[Entry]:
        match node:
            case ast.Dict():
                for key, value in zip(node.keys, node.values, strict=True):
                    yield Entry(self.key(key), value) if key else Entry(ANY_KEY, value, is_spread=True)
            case ast.List() | ast.Tuple() | ast.Set():
                for place, part in enumerate(node.elts):
                    if isinstance(part, ast.Starred):
                        yield Entry(ANY_KEY, part.value, is_spread=True)
                    else:
                        yield Entry(place if isinstance(node, ast.Tuple) else ANY_KEY, part)
            case ast.Call():
                yield from _merged_in(node)
            case ast.DictComp():
                yield Entry(ANY_KEY, node.value)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                yield Entry(ANY_KEY, node.elt)

    def changes(self, source: ast.AST) -> Changes:
        """`source` is any expression or parameter that holds a container."""
        last_resort = Changes(frozenset([_UNSEEN]), frozenset([ANY_KEY]))
        return self._program.solver.answer((Changes, source), self._changes, Changes(), last_resort)

    def _changes(self, key: tuple[type, ast.AST]) -> Changes:
        entries: set[Entry] = set()
        removed: set[Hashable] = set()
        for use in self._program.graph.uses(key[1]):
            entries.update(self._added(use))
            removed.update(self._removed(use))
        return Changes(frozenset(entries), frozenset(removed))

    def _added(self, use: Use) -> Iterator[Entry]:
        program, site = self._program, use.site
        if use.how is How.LOST or (use.how is How.STORED and not use.is_nested):
            yield _UNSEEN
        elif use.is_nested:
            return
        elif use.how is How.ARGUMENT and isinstance(site, ast.Call):
            if UNKNOWN in program.values.of(site.func):
                yield _UNSEEN
        elif use.how is How.ITEM and isinstance(site, ast.Subscript) and type(site.ctx) is ast.Store:
            yield Entry(self.key(site.slice), program.index.assigned(site), isinstance(site.slice, ast.Slice))
        elif use.how is How.OPERAND and isinstance(site, ast.AugAssign) and site.target is use.node:
            yield Entry(ANY_KEY, site.value, is_spread=True)
        elif use.how is How.ATTRIBUTE and isinstance(site, ast.Attribute):
            call = program.index.call_of(site)
            if site.attr in _MERGERS:
                yield from _merged_in(call) if call else [_UNSEEN]
            elif site.attr == "setdefault" and call and call.args:
                yield Entry(self.key(call.args[0]), call.args[1] if call.args[1:] else None)
            elif site.attr in ADDERS:
                yield Entry(ANY_KEY, call.args[-1] if call and call.args else None)

    def _removed(self, use: Use) -> Iterator[Hashable]:
        site = use.site
        if use.is_nested:
            return
        if use.how is How.ITEM and isinstance(site, ast.Subscript) and type(site.ctx) is ast.Del:
            yield self.key(site.slice)
        elif use.how is How.ATTRIBUTE and isinstance(site, ast.Attribute) and site.attr in _REMOVERS:
            call = self._program.index.call_of(site)
            yield self.key(call.args[0]) if call and call.args else ANY_KEY

    def item(self, display: Display, key: Hashable) -> Union:
        return self._program.solver.answer((Entry, display, key), self._item, Union(), ANYTHING)

    def _item(self, question: tuple[type, Display, Hashable]) -> Union:
        _, display, key = question
        changes, written = self.changes(display.node), self.written(display.node)
        found = []
        # A later entry of the literal replaces an earlier one.
        for entry in reversed(written):
            if entry.key is not ANY_KEY and key is not ANY_KEY and entry.key != key:
                continue
            given = self._entry_item(entry, key)
            found.append(Union(given - ABSENT))
            if key is not ANY_KEY and (entry.key == key or given.isdisjoint((MISSING, UNKNOWN))):
                break
        else:
            found.append(ABSENT)
        later = [Union(self._entry_item(entry, key) - ABSENT) for entry in self._under(changes.entries, key)]
        may_be_gone = key in changes.removed or ANY_KEY in changes.removed
        return join((*found, *later, ABSENT if may_be_gone else Union()))

    def _under(self, entries: frozenset[Entry], key: Hashable) -> Iterable[Entry]:
        """The entries that may have a key."""
        if key is ANY_KEY:
            return entries
        if entries not in self._by_key:
            self._by_key[entries] = defaultdict(list)
            for entry in entries:
                self._by_key[entries][entry.key].append(entry)
        return (*self._by_key[entries][key], *self._by_key[entries][ANY_KEY])

    def _entry_item(self, entry: Entry, key: Hashable) -> Union:
        values = self._program.values
        if entry.is_spread:
            return values.items(values.of(entry.value), key)
        if ANY_KEY in (entry.key, key):
            return join((values.of(entry.value), ABSENT))
        return values.of(entry.value) if entry.key == key else Union()

    def element(self, display: Display) -> Union:
        return self._program.solver.answer((Display, display), self._element, Union(), ANYTHING)

    def _element(self, question: tuple[type, Display]) -> Union:
        values = self._program.values
        return join(
            values.elements(values.of(entry.value)) if entry.is_spread else values.of(entry.value)
            for entry in question[1].entries(self._program)
        )

    def keys(self, display: Display) -> set[Hashable]:
        """ANY_KEY stands for those that cannot be seen."""
        found: set[Hashable] = set()
        pending = [display]
        for current in pending:
            for entry in current.entries(self._program):
                if not entry.is_spread:
                    found.add(entry.key)
                    continue
                for value in self._program.values.of(entry.value):
                    if isinstance(value, Display) and value.kind is dict:
                        pending += [] if value in pending else [value]
                    elif not isinstance(value, Constant):
                        found.add(ANY_KEY)
        return found

    def written_dict(self, node: ast.expr | None) -> dict[str, ast.expr] | None:
        """The keys and values of the one dict that an expression is, if they are all written and final."""
        display = self._program.values.of(node).only
        if not isinstance(display, Display) or display.kind is not dict:
            return None
        written, changes = self.written(display.node), self.changes(display.node)
        found = {entry.key: entry.value for entry in written if isinstance(entry.key, str) and entry.value}
        is_plain = all(isinstance(entry.key, str) for entry in written)
        return found if is_plain and not (changes.entries or changes.removed) else None


def _merged_in(call: ast.Call) -> Iterator[Entry]:
    """The arguments of `dict(...)`, `update(...)` or `extend(...)`."""
    yield from (Entry(ANY_KEY, arg, is_spread=True) for arg in call.args)
    for given in call.keywords:
        yield Entry(given.arg, given.value) if given.arg else Entry(ANY_KEY, given.value, is_spread=True)

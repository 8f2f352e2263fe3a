"""Reads of an attribute that nothing gives to one of the file's own classes or its instances."""

import ast
import builtins
from collections.abc import Collection, Iterator
from functools import cache, partial
from typing import NamedTuple

from ..evaluation.objects import Instance, OwnClass
from ..evaluation.value import Value
from ..program import Program
from ..scopes import Class, Function, last_name, text_of
from ..source import start_of

# With one of these, a class may have any attribute.
_OPENERS = ("__getattr__", "__getattribute__", "__new__", "__slots__")
_OF_EVERY_CLASS = {*dir(type("Empty", (), {})), "__annotations__"}


class Absent(NamedTuple):
    read: ast.Attribute
    cls: Class
    later_store: ast.Attribute | None = None  # where `__init__` sets it, too late


def absent_members(program: Program, ignored: Collection[Class] = ()) -> Iterator[Absent]:
    lacks = cache(partial(_lacks, program))
    for read in _doubtful_reads(program, ignored):
        owners = program.values.of(read.value).without_none
        own = [owner for owner in owners if isinstance(owner, Instance | OwnClass)]
        if own and len(own) == len(owners) and all(lacks(owner, read.attr) for owner in own):
            if not is_asked_for(program, read):
                yield Absent(read, min((owner.cls for owner in own), key=lambda cls: start_of(cls.node)))
    for cls in program.index.classes:
        yield from _read_before_set(program, cls)


def _doubtful_reads(program: Program, ignored: Collection[Class]) -> set[ast.Attribute]:
    """Attributes of own objects, but for those that the class's own body or methods plainly set."""
    index, found = program.index, set()
    for cls in index.classes:
        if not _is_closed(program, cls) or cls in ignored:
            continue
        methods = [scope for scope in index.children(cls) if isinstance(scope, Function) and scope.is_bound]
        selves = [
            read
            for method in methods
            for own in method.parameters[:1]
            for read in index.uses(own.name, method)
        ]
        attributes = [node for read in selves if type(node := index.parents[read]) is ast.Attribute]
        attributes = [node for node in attributes if not index.is_only_annotated(node)]
        known = {*cls.bindings, *(node.attr for node in attributes if _is_plain_store(program, node))}
        known -= {last_name(node.target) for node in cls.all(ast.AnnAssign) if node.value is None}
        sources: list[ast.AST] = [read for read in selves if type(index.parents[read]) is not ast.Attribute]
        for mention in index.mentions(cls.name):
            parent = index.parents[mention]
            if isinstance(parent, ast.Attribute):
                attributes.append(parent)
            elif index.call_of(mention):
                sources.append(parent)
        for source in sources:
            attributes += [use.site for use in program.graph.uses(source) if type(use.site) is ast.Attribute]
        found |= {
            node for node in attributes if node.attr not in known and not _is_plain_store(program, node)
        }
    return found


def member_names(program: Program, cls: Class) -> set[str]:
    """What the class and its bases define, and what their methods assign."""
    lineage = program.classes.lineage(cls)
    stored = [name for name in program.index.stored_attributes if program.members.stores(cls, name)]
    return {*stored, *(name for base in lineage for name in base.bindings)}


def _is_plain_store(program: Program, node: ast.Attribute) -> bool:
    """`x.a += 1` has to read the attribute first."""
    return type(node.ctx) is ast.Store and type(program.index.parents[node]) is not ast.AugAssign


def _is_closed(program: Program, cls: Class) -> bool:
    """Whether all members are in the file, but for those of a dataclass, a model or a built-in base."""
    if program.classes.is_plain_model(cls):
        return True
    for owner in program.classes.lineage(cls):
        decorators = {program.names.path(getattr(node, "func", node)) for node in owner.node.decorator_list}
        if owner.node.keywords or not decorators <= {"dataclasses.dataclass"}:
            return False
        if not owner.bindings.keys().isdisjoint(_OPENERS):
            return False
    return all(map(_built_in, program.classes.foreign_bases(cls)))


def _built_in(path: str | None) -> type | None:
    found = (
        vars(builtins).get(path.removeprefix("builtins.")) if path and path.startswith("builtins.") else None
    )
    return found if isinstance(found, type) and found is not type else None


def _lacks(program: Program, owner: Instance | OwnClass, name: str) -> bool:
    classes, cls = program.classes, owner.cls
    if not _is_closed(program, cls) or _is_inherited(program, owner, name):
        return False
    if classes.member(cls, name) or program.members.is_set_by_name(cls, name):
        return False
    if not classes.is_plain(cls) and classes.declares(cls, name):
        return False  # A field.
    if program.index.calls("__setattr__") or program.index.stores("__class__"):
        return False
    stores = [store for store in program.index.stores(name) if _is_plain_store(program, store)]
    holders = [value for store in stores for value in program.values.of(store.value) or [None]]
    return all(_is_unrelated(program, holder, cls) for holder in holders)


def _is_inherited(program: Program, owner: Instance | OwnClass, name: str) -> bool:
    if name.startswith("__") and name.endswith("__") and not program.classes.is_plain(owner.cls):
        return True
    if program.classes.is_plain_model(owner.cls):
        return Instance(owner.cls).has(name, program) is not False or hasattr(type, name)
    if any(hasattr(_built_in(base), name) for base in program.classes.foreign_bases(owner.cls)):
        return True
    return name in _OF_EVERY_CLASS or (isinstance(owner, OwnClass) and hasattr(type, name))


def _is_unrelated(program: Program, holder: Value | None, cls: Class) -> bool:
    if not isinstance(holder, Instance | OwnClass):
        return False
    return cls not in program.classes.lineage(holder.cls) and holder.cls not in program.classes.lineage(cls)


def is_asked_for(program: Program, read: ast.Attribute) -> bool:
    """Whether the code catches AttributeError, or asks for the attribute by name, as `hasattr` does."""
    asks = program.index.calls("hasattr", "getattr")
    if any(text_of(call.args[1]) == read.attr for call in asks if len(call.args) > 1):
        return True
    return program.guards.expects(read, "AttributeError")


def _read_before_set(program: Program, cls: Class) -> Iterator[Absent]:
    index = program.index
    init = program.classes.defined(cls, "__init__")
    if not isinstance(init, Function) or init.parent is not cls or not init.parameters:
        return
    uses = [index.parents[owner] for owner in init.reads.get(init.parameters[0].name, ())]
    reads = [node for node in uses if isinstance(node, ast.Attribute) and type(node.ctx) is ast.Load]
    first_reads = {read.attr: read for read in sorted(reads, key=start_of, reverse=True)}
    for name, read in first_reads.items():
        stores = index.stores(name)
        if not stores or any(index.scope_of(store) is not init for store in stores):
            continue
        first = min(stores, key=start_of)
        is_later = index.statement(first) is index.statement(read) or start_of(first) > start_of(read)
        if is_later and program.guards.is_unconditional(read) and _has_only_stores(program, cls, read):
            yield Absent(read, cls, first)


def _has_only_stores(program: Program, cls: Class, read: ast.Attribute) -> bool:
    related = [cls, *program.classes.subclasses(cls)]
    if not program.classes.is_plain(cls) or any(program.classes.member(one, read.attr) for one in related):
        return False
    return not program.members.is_set_by_name(cls, read.attr) and not is_asked_for(program, read)

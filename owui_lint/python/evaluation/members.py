"""What the attributes of a file's own classes and instances hold."""

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..scopes import Class, Function, is_none, text_of
from .declared import model_field
from .fields import dataclass_field, field_names
from .objects import Instance, OwnClass, OwnFunction
from .value import ANYTHING, NOTHING, UNKNOWN, Union, Value, join, one

if TYPE_CHECKING:
    from ..program import Program


class Members:
    def __init__(self, program: "Program") -> None:
        self._program = program
        self._index = program.index
        self._classes = program.classes

    def of_class(self, cls: Class, name: str) -> Union:
        bindings = self._classes.member(cls, name)
        if not bindings or self._is_field(cls, bindings[0]):
            return ANYTHING
        values = self._program.values
        stores = [store for store in self._index.stores(name) if self._has_base(values.of(store.value), cls)]
        found = join(map(values.bound, [*bindings, *stores]))
        return Union(self._through_class(value) for value in found)

    def _has_base(self, owners: Union, cls: Class) -> bool:
        """Whether one of the values is the class itself, or a base of it."""
        return any(owner.cls in self._classes.lineage(cls) for owner in owners.each(OwnClass))

    def _through_class(self, value: Value) -> Value:
        if not isinstance(value, OwnFunction):
            return value
        function = value.function
        return (
            UNKNOWN
            if function.is_property
            else OwnFunction(function, "classmethod" in function.decorator_names)
        )

    def of_instance(self, cls: Class, name: str) -> Union:
        return self._program.solver.answer((Members, cls, name), self._of_instance, NOTHING, ANYTHING)

    def _of_instance(self, key: tuple[type, Class, str]) -> Union:
        _, cls, name = key
        program, bindings = self._program, self._classes.member(cls, name)
        from_host = program.host.attribute(cls, name, program)
        found = [NOTHING if from_host is None else from_host]
        if bindings and not self._is_field(cls, bindings[0]):
            found.append(self.through_instance(bindings))
        elif name in field_names(program, cls):
            found.append(dataclass_field(program, cls, name))
        elif from_host is None and self._may_be_set_elsewhere(cls, name):
            found.append(model_field(program, cls, name))
        for store in self._index.stores(name):
            owners = program.values.of(store.value)
            if Instance(cls) in owners or self._has_base(owners, cls):
                found.append(program.values.bound(store))
            elif UNKNOWN in owners and from_host is None:
                found.append(ANYTHING)
        if self.is_set_by_name(cls, name) and from_host is None:
            found.append(ANYTHING)
        return join(found)

    def _is_field(self, cls: Class, binding: ast.AST) -> bool:
        """In a model, a dataclass or an enum, what the class body assigns is not what the attribute holds."""
        return type(binding) is ast.Name and not self._classes.is_plain(cls)

    def _may_be_set_elsewhere(self, cls: Class, name: str) -> bool:
        if self._classes.is_plain(cls):
            return False
        lineage = self._classes.lineage(cls)
        own = [store for store in self._index.stores(name) if self._index.scope_of(store).parent in lineage]
        return self._classes.declares(cls, name) or all(is_none(self._index.assigned(store)) for store in own)

    def through_instance(self, bindings: Sequence[ast.AST]) -> Union:
        """What members of a class give when they are read from an instance."""
        found = []
        for value in join(map(self._program.values.bound, bindings)):
            if isinstance(value, Instance) and self._classes.member(value.cls, "__get__"):
                found.append(ANYTHING)
            elif not isinstance(value, OwnFunction):
                found.append(one(value))
            elif value.function.is_property:
                found.append(self._property(value.function.name, value.function.parent))
            else:
                is_bound = "staticmethod" not in value.function.decorator_names
                found.append(one(OwnFunction(value.function, is_bound)))
        return join(found)

    def _property(self, name: str, cls: object) -> Union:
        getters = [
            scope
            for scope in self._index.definitions[name]
            if isinstance(scope, Function) and scope.parent is cls and "setter" not in scope.decorator_names
        ]
        return join(
            ANYTHING if getter.is_async else self._program.summaries.returns(getter) for getter in getters
        )

    def stores(self, cls: Class, name: str) -> list[ast.Attribute]:
        """Every `x.name = ...` where `x` may be an instance of the class."""
        return [
            store
            for store in self._index.stores(name)
            if Instance(cls) in self._program.values.of(store.value)
        ]

    def may_have(self, cls: Class, name: str) -> bool:
        """Whether anything may give an instance the attribute."""
        program = self._program
        if (
            self._classes.member(cls, name)
            or not self._classes.is_plain(cls)
            or self.is_set_by_name(cls, name)
        ):
            return True
        if program.host.attribute(cls, name, program) is not None:
            return True
        return any(self._may_be(cls, store.value) for store in self._index.stores(name))

    def _may_be(self, cls: Class, owner: ast.expr) -> bool:
        owners = self._program.values.of(owner)
        return UNKNOWN in owners or Instance(cls) in owners or self._has_base(owners, cls)

    def is_set_by_name(self, cls: Class, name: str | None = None) -> bool:
        """Whether `setattr`, `vars` or `__dict__` may set this attribute, or any, on it or an instance."""
        return any(
            self._is_surely(cls, owner)
            for owner, given in self._dynamic_stores
            if None in (given, name) or given == name
        )

    def is_read_by_name(self, cls: Class, name: str) -> bool:
        """Whether `getattr` may fetch this member of the class or of an instance."""
        return any(
            self._is_surely(cls, owner) for owner, given in self._dynamic_reads if given in (None, name)
        )

    def _is_surely(self, cls: Class, owner: ast.expr) -> bool:
        for value in self._program.values.of(owner):
            if isinstance(value, Instance | OwnClass):
                if cls in self._classes.lineage(value.cls) or value.cls in self._classes.lineage(cls):
                    return True
        return False

    @cached_property
    def _dynamic_stores(self) -> list[tuple[ast.expr, str | None]]:
        changed = [(owner, None) for owner, table in self._attribute_tables() if self._may_be_changed(table)]
        return [*self._by_name("setattr"), *changed]

    def _attribute_tables(self) -> Iterator[tuple[ast.expr, ast.expr]]:
        """Each `x` with its `vars(x)` or `x.__dict__`."""
        yield from ((call.args[0], call) for call in self._index.calls("vars") if call.args)
        yield from ((node.value, node) for node in self._index.attributes.get("__dict__", ()))

    def _may_be_changed(self, table: ast.expr) -> bool:
        match parent := self._index.parents[table]:
            case ast.Subscript():
                return not isinstance(parent.ctx, ast.Load)
            case ast.Attribute():
                return parent.attr in ("update", "setdefault", "__setitem__")
        return isinstance(parent, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.NamedExpr)

    @cached_property
    def _dynamic_reads(self) -> list[tuple[ast.expr, str | None]]:
        return self._by_name("getattr")

    def _by_name(self, builtin: str) -> list[tuple[ast.expr, str | None]]:
        return [
            (call.args[0], text_of(call.args[1])) for call in self._index.calls(builtin) if len(call.args) > 1
        ]

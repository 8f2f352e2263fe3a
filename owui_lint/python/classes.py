"""The classes of a file: their bases, and what binds their members."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from .names import Definition, Names
from .scopes import Class, Function
from .source import words_in

BASE_MODEL = ("pydantic.BaseModel", "pydantic.main.BaseModel")
_BARE_BASES = ("builtins.object", "abc.ABC", "typing.Generic")
MAX_BASES = 60


class Classes:
    def __init__(self, names: Names) -> None:
        self.names = names
        self._index = names.index
        self._ancestry: dict[Class, tuple[list[Class], list[str | None]]] = {}

    def lineage(self, cls: Class) -> list[Class]:
        """The class and its bases in this file, nearest first."""
        return self._bases(cls)[0]

    def foreign_bases(self, cls: Class) -> list[str | None]:
        """The paths of the bases from elsewhere, which may bring any member. None for a computed one."""
        return self._bases(cls)[1]

    def _bases(self, cls: Class) -> tuple[list[Class], list[str | None]]:
        if cls not in self._ancestry:
            own: list[Class] = []
            foreign: dict[str | None, None] = {}
            pending = [cls]
            while pending and len(own) < MAX_BASES:
                own.append(pending.pop())
                for node in reversed(own[-1].node.bases):
                    base = self.names.definition(node.value if isinstance(node, ast.Subscript) else node)
                    if isinstance(base, Class):
                        pending.append(base)
                    elif base not in _BARE_BASES:
                        foreign[base if isinstance(base, str) else None] = None
            if pending:
                foreign[None] = None
            # A base that two classes share comes after both.
            last_first = dict.fromkeys(base for base in reversed(own) if base is not cls)
            self._ancestry[cls] = [cls, *reversed(last_first)], list(foreign)
        return self._ancestry[cls]

    def subclasses(self, cls: Class) -> list[Class]:
        return self._subclasses.get(cls, [])

    @cached_property
    def _subclasses(self) -> dict[Class, list[Class]]:
        found = defaultdict(list)
        for cls in self._index.classes:
            for base in self.lineage(cls)[1:]:
                found[base].append(cls)
        return found

    def methods(self, cls: Class) -> list[Function]:
        """The functions in the body of a class and of its bases in this file."""
        scopes = [scope for owner in self.lineage(cls) for scope in self._index.children(owner)]
        return [scope for scope in scopes if isinstance(scope, Function)]

    def member(self, cls: Class, name: str, after: Class | None = None) -> Sequence[ast.AST]:
        """What binds a name: the class's body, a base's, or `Class.name = ...`. `after` is for `super()`."""
        lineage = self.lineage(cls)
        for owner in lineage[lineage.index(after) + 1 :] if after else lineage:
            declared = [node for node in owner.bindings.get(name, ()) if self._has_value(node)]
            attached = self._attached.get((owner, name), ())
            if declared or attached:
                return [*self.names.lasting(declared), *attached]
        return ()

    def defined(self, cls: Class, name: str) -> Definition:
        """The one function, class or import that a member is."""
        return self.names.agreed(self.member(cls, name))

    def _has_value(self, binding: ast.AST) -> bool:
        parent = self._index.parents[binding]
        return not isinstance(parent, ast.AnnAssign) or parent.value is not None

    @cached_property
    def _attached(self) -> dict[tuple[Class, str], list[ast.Attribute]]:
        found = defaultdict(list)
        for name in self._index.stored_attributes:
            for store in self._index.stores(name):
                if getattr(store.value, "id", None) != "self":
                    if isinstance(owner := self.names.definition(store.value), Class):
                        found[owner, name].append(store)
        return found

    def declares(self, cls: Class, name: str) -> bool:
        """Whether the body of the class or of a base names it, be it only in an annotation."""
        return any(name in owner.bindings for owner in self.lineage(cls))

    def is_plain(self, cls: Class) -> bool:
        """Whether no base, decorator, metaclass or special method can bring members that are not written."""
        return not self.foreign_bases(cls) and not any(
            owner.node.decorator_list
            or owner.node.keywords
            or not owner.bindings.keys().isdisjoint(("__getattr__", "__getattribute__", "__new__"))
            for owner in self.lineage(cls)
        )

    def is_plain_model(self, cls: Class) -> bool:
        """Whether it is a pydantic model whose instances have its own fields and no others."""
        bases = self.foreign_bases(cls)
        if not bases or not all(base in BASE_MODEL for base in bases) or self.member(cls, "__getattr__"):
            return False
        if any(owner.node.decorator_list or owner.node.keywords for owner in self.lineage(cls)):
            return False
        settings = [
            self._index.statement(node)
            for name in ("model_config", "Config")
            for node in self.member(cls, name)
        ]
        return all(_is_written_out(node) and "allow" not in words_in(node) for node in settings)


def _is_written_out(settings: ast.stmt) -> bool:
    return isinstance(settings, ast.ClassDef) or isinstance(
        getattr(settings, "value", None), ast.Call | ast.Dict
    )

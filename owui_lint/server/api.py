"""Open WebUI's importable API: what a dotted path stands for in a release, and what type it has or gives."""

import ast
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from . import table
from .entries import APP_SETTINGS, APP_STATE, VALUE, Entry
from .entries import PACKAGE as PACKAGE
from .versions import Version

MISSING = "missing"
UNKNOWN = "unknown"
CALLABLE = ("def", "async", "with", "async with")
APP = f"{PACKAGE}.main.app"
STATE = f"{APP}.state"
MODEL_BASE = "BaseModel"
TABLE_BASE = "DeclarativeBase"

# The names that bases from outside the package bring. Any other such base may bring any name.
_MODEL_NAMES = ("model_", "parse_", "schema", "dict", "json", "copy", "construct", "validate", "from_orm")
_INHERITED = {
    MODEL_BASE: (*_MODEL_NAMES, "update_forward_refs"),
    TABLE_BASE: ("metadata", "registry"),
    "ABC": ("register",),
    "Enum": ("name", "value"),
    "str": tuple(dir(str)),
}
_REGISTRIES = {STATE: APP_STATE, f"{STATE}.config": APP_SETTINGS}
_DEEPEST = 8  # results that are the results of other functions


class Symbol(NamedTuple):
    """What a path stands for: an entry's kind, `instance`, MISSING or UNKNOWN."""

    kind: str
    # Where it is defined. For MISSING, the shortest prefix that does not exist.
    path: str = ""
    module: str = ""
    entry: Entry = VALUE
    # Of an instance. There are several where a setting picks one, as for the storage provider.
    classes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """Within its module, as in `UsersTable.get_user_by_id`."""
        return self.path.removeprefix(f"{self.module}.")


class Type(NamedTuple):
    """A built-in type's name, `None`, or the path of a class; with a list's or tuple's elements."""

    name: str
    arguments: tuple["Types", ...] = ()


Types = tuple[Type, ...]  # The possibilities. Empty if they are not known.


@cache
def lookup(path: str, server: Version) -> Symbol:
    """Resolve a path, in which `Class()` is an instance. Between two known releases, what holds in both."""
    return _agreed([_resolve(path, release) for release in table.stand_ins(server)])


def exists(path: str, server: Version) -> bool:
    return lookup(path, server).kind not in (MISSING, UNKNOWN)


def _agreed(symbols: list[Symbol]) -> Symbol:
    """One symbol that claims only what is true of all."""
    if len({symbol.kind for symbol in symbols}) != 1:
        return Symbol(UNKNOWN)
    first = symbols[0]
    if any(symbol.entry.signature != first.entry.signature for symbol in symbols):
        first = first._replace(entry=first.entry._replace(signature=None))
    if any(symbol.entry.type != first.entry.type for symbol in symbols):
        first = first._replace(entry=first.entry._replace(type=""))
    return first


_resolving: set[tuple[str, Version]] = set()


@cache
def _resolve(path: str, release: Version) -> Symbol:
    owner_path, _, name = path.rpartition(".")
    if not owner_path:
        return _module(path) if path == PACKAGE else Symbol(UNKNOWN)
    if owner_path in _REGISTRIES:
        entry = table.entry(_REGISTRIES[owner_path], name, release)
        return Symbol(entry.kind, path, owner_path, entry) if entry else Symbol(MISSING, path)
    if (path, release) in _resolving:  # Modules that import a name from each other
        return Symbol(UNKNOWN)
    _resolving.add((path, release))
    try:
        owner = _resolve(owner_path, release)
        symbol = owner if owner.kind == MISSING else _member(owner, name.removesuffix("()"), release)
    finally:
        _resolving.remove((path, release))
    if symbol.kind == MISSING:
        return Symbol(MISSING, symbol.path or path.removesuffix("()"))
    if name.endswith("()"):
        return (
            symbol._replace(kind="instance", classes=(symbol.path,))
            if symbol.kind == "class"
            else Symbol(UNKNOWN)
        )
    return symbol


def _module(path: str) -> Symbol:
    return Symbol("module", path, path)


def _member(owner: Symbol, name: str, release: Version) -> Symbol:
    if (name.startswith("__") and name != "__init__") or not name.isidentifier():
        return Symbol(UNKNOWN)
    if owner.kind == "module":
        return _module_member(owner.path, name, release)
    if owner.kind == "instance":
        return _agreed([_instance_member(_resolve(cls, release), name, release) for cls in owner.classes])
    if owner.kind != "class":
        return Symbol(UNKNOWN)
    member = _class_member(owner, name, release)
    if member.kind in CALLABLE and not member.entry.is_static:  # The caller may pass `self` too.
        return member._replace(entry=member.entry._replace(signature=None))
    return Symbol(UNKNOWN) if member.kind == "field" else member


def _module_member(module: str, name: str, release: Version) -> Symbol:
    if table.has_module(f"{module}.{name}", release):
        return _module(f"{module}.{name}")
    if entry := table.entry(module, name, release):
        return _symbol(module, name, entry, release)
    described = table.entry(module, "", release)
    return Symbol(MISSING if described and not described.is_open else UNKNOWN)


def _symbol(module: str, name: str, entry: Entry, release: Version) -> Symbol:
    if entry.kind == "alias":
        target = _resolve(full_path(module, entry.target), release)
        return Symbol(UNKNOWN) if target.kind == MISSING else target
    symbol = Symbol(entry.kind, f"{module}.{name}", module, entry)
    if entry.kind != "value":
        return symbol
    classes = tuple(each.name for each in _types(module, entry.type, release, 0) if each.name != "None")
    is_instance = classes and all(cls.startswith(PACKAGE) for cls in classes)
    return symbol._replace(kind="instance", classes=classes) if is_instance else symbol


def full_path(module: str, written: str) -> str:
    return written if written.startswith(f"{PACKAGE}.") else f"{module}.{written}"


def _instance_member(cls: Symbol, name: str, release: Version) -> Symbol:
    member = _class_member(cls, name, release)
    return Symbol(UNKNOWN) if member.kind == MISSING and extra(cls, release) == "allow" else member


def _class_member(cls: Symbol, name: str, release: Version) -> Symbol:
    is_open = name.startswith("_")
    for ancestor in lineage(cls, release):
        if entry := table.entry(ancestor.module, f"{ancestor.name}.{name}", release):
            return _symbol(ancestor.module, f"{ancestor.name}.{name}", entry, release)
        is_open |= ancestor.entry.is_open
    # An empty prefix matches every name.
    is_open |= any(name.startswith(_INHERITED.get(base, ("",))) for base in foreign_bases(cls, release))
    return Symbol(UNKNOWN if is_open else MISSING)


def _bases(cls: Symbol, release: Version) -> Iterator[tuple[str, Symbol]]:
    return ((base, lookup(full_path(cls.module, base), release)) for base in cls.entry.bases)


def lineage(cls: Symbol, release: Version) -> list[Symbol]:
    """A class, and those of the package that it derives from."""
    classes = [cls]
    for each in classes:
        classes += [base for _, base in _bases(each, release) if base.kind == "class" and base not in classes]
    return classes


def foreign_bases(cls: Symbol, release: Version) -> set[str]:
    """The bases that are not classes of the package, with TABLE_BASE for SQLAlchemy's."""
    bases = (base for each in lineage(cls, release) for base in _bases(each, release))
    return {
        TABLE_BASE if base.path.endswith(".internal.db.Base") else written
        for written, base in bases
        if base.kind != "class"
    }


@cache
def derives_only_from(path: str, base: str, server: Version) -> bool:
    """Whether a class has nothing but what is listed and what MODEL_BASE or TABLE_BASE brings."""
    cls = lookup(path, server)
    return foreign_bases(cls, server) == {base} and not any(
        each.entry.is_open for each in lineage(cls, server)
    )


def extra(cls: Symbol, release: Version) -> str:
    """What a model does with arguments that are not its fields."""
    return next((each.entry.extra for each in lineage(cls, release) if each.entry.extra), "ignore")


def types_of(symbol: Symbol, server: Version) -> Types:
    """The type of a field or value, or of a function's result once it has been awaited."""
    found = {_types(symbol.module, symbol.entry.type, release, 0) for release in table.stand_ins(server)}
    return found.pop() if len(found) == 1 else ()


@cache
def _types(module: str, written: str, release: Version, depth: int) -> Types:
    if not written or depth > _DEEPEST:
        return ()
    return _evaluate(ast.parse(written, mode="eval").body, module, release, depth)


def _evaluate(node: ast.expr, module: str, release: Version, depth: int) -> Types:
    match node:
        case ast.BinOp(left=left, right=right):
            sides = [_evaluate(side, module, release, depth) for side in (left, right)]
            return tuple(dict.fromkeys(sides[0] + sides[1])) if all(sides) else ()
        case ast.Subscript(value=ast.Name(id=container), slice=inner):
            elements = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            return (Type(container, tuple(_evaluate(each, module, release, depth) for each in elements)),)
        case ast.Await(value=ast.Call(func=callee)) | ast.Call(func=callee):
            called = _resolve(full_path(module, ast.unparse(callee)), release)
            if called.kind == ("async" if isinstance(node, ast.Await) else "def"):
                return _types(called.module, called.entry.type, release, depth + 1)
            return (Type(called.path),) if called.kind == "class" else ()
    name = ast.unparse(node)
    if name in ("None", "str", "int", "float", "bool", "bytes", "dict", "list"):
        return (Type(name),)
    cls = _resolve(full_path(module, name), release)
    return (Type(cls.path),) if cls.kind == "class" else ()


@cache
def earlier_forms(path: str, server: Version) -> list[Version]:
    """The last release with each kind, signature or type that a path had before `server`, latest first."""
    releases = [server, *table.earlier(server)]
    forms = [_form(path, release) for release in releases]
    return [release for release, (new, old) in zip(releases[1:], pairwise(forms), strict=True) if old != new]


def _form(path: str, release: Version) -> tuple[str, str | None, Types]:
    symbol = lookup(path, release)
    return symbol.kind, symbol.entry.signature, types_of(symbol, release)


@cache
def since(path: str, server: Version) -> Version | None:
    """The release from which a path has been of the kind that it is on `server`; None for all known."""
    kind = lookup(path, server).kind
    steps = pairwise([server, *table.earlier(server)])
    return next((new for new, old in steps if _resolve(path, old).kind != kind), None)


def arrival(path: str, server: Version) -> Version | None:
    """The first release after `server` that has the path."""
    return next((release for release in table.later(server) if exists(path, release)), None)


def member_names(owner: Symbol, release: Version) -> set[str]:
    """The names that a module, class or instance is known to have."""
    if owner.kind == "module":
        return {name for name in table.names(owner.path, release) if name.isidentifier()}
    classes = [lookup(cls, release) for cls in owner.classes or [owner.path]]
    ancestors = [ancestor for cls in classes if cls.kind == "class" for ancestor in lineage(cls, release)]
    keys = {
        key.removeprefix(f"{each.name}.")
        for each in ancestors
        for key in table.names(each.module, release)
        if key.startswith(f"{each.name}.")
    }
    return {key for key in keys if key.isidentifier()}


def fields(model: Symbol, release: Version) -> dict[str, Symbol]:
    """A pydantic model's fields, inherited ones included."""
    members = {
        name: lookup(f"{model.path}().{name}", release) for name in sorted(member_names(model, release))
    }
    return {name: member for name, member in members.items() if member.kind == "field"}

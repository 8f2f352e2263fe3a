"""Annotations as the server resolves them."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...python.names import Definition
from ...python.scopes import Class, Function, Scope, is_none, last_name, text_of
from ...python.source import end_of, parse_expression
from ...server import versions
from ..base import Extension, cached

MAX_DEPTH = 30
MAX_PARTS = 2_000

_HEADS = {
    "Any": "any",
    "object": "any",
    "Text": "str",
    "List": "list",
    "Sequence": "list",
    "MutableSequence": "list",
    "Dict": "dict",
    "Mapping": "dict",
    "MutableMapping": "dict",
    "Set": "set",
    "FrozenSet": "set",
    "frozenset": "set",
    "Tuple": "tuple",
    **{name: name for name in ("str", "int", "float", "bool", "bytes", "list", "dict", "set", "tuple")},
}
_PLAIN_NAMES = ("str", "int", "float", "bool", "list", "dict")
_ENUMS = ("enum.Enum", "enum.IntEnum", "enum.StrEnum")
_TYPING = ("builtins", "typing", "typing_extensions", "collections.abc")
BUILTIN_FUNCTIONS = ("builtins.any", "builtins.all", "builtins.callable", "builtins.iter", "builtins.id")
# Common types for which pydantic has no schema.
NOT_JSON = {
    *("typing.Callable", "collections.abc.Callable", "typing.Awaitable"),
    *("fastapi.Request", "fastapi.requests.Request", "starlette.requests.Request"),
    *("pandas.DataFrame", "pandas.Series", "numpy.ndarray", "PIL.Image.Image", "bs4.BeautifulSoup"),
    *("io.BytesIO", "io.StringIO", "sqlite3.Connection", "logging.Logger"),
    *("requests.Session", "requests.Response", "aiohttp.ClientSession"),
    *("httpx.Client", "httpx.AsyncClient", "httpx.Response"),
    *("builtins.Exception", "builtins.type", *BUILTIN_FUNCTIONS),
}


class Type(NamedTuple):
    """`head` is a built-in kind, "union", "literal", "none", "...", a dotted path, a class, or "unknown"."""

    head: str | Class
    args: tuple["Type", ...] = ()
    literals: tuple[ast.expr, ...] = ()
    metadata: tuple[ast.expr, ...] = ()  # of `Annotated`

    @property
    def choices(self) -> tuple["Type", ...]:
        """The members of a union without None; any other type alone."""
        return tuple(arg for arg in self.args if arg.head != "none") if self.head == "union" else (self,)

    @property
    def is_optional(self) -> bool:
        return self.head == "union" and len(self.choices) < len(self.args)

    def parts(self) -> Iterator["Type"]:
        yield self
        for arg in self.args:
            yield from arg.parts()


UNKNOWN = Type("unknown")


def is_enum(ext: Extension, cls: Class) -> bool:
    return any(base in _ENUMS for base in ext.classes.foreign_bases(cls))


def is_dataclass(cls: Class) -> bool:
    return [last_name(decorator) for decorator in cls.node.decorator_list] == ["dataclass"]


@cached
def is_postponed(ext: Extension) -> bool:
    asks = any(imported.path == "__future__.annotations" for imported in ext.imports)
    return asks or ext.server >= versions.ANNOTATIONS_POSTPONED


def read_type(ext: Extension, node: ast.expr | None, owner: Scope | None = None) -> Type:
    """Read a method's annotation, or with `owner` a model field's, which can see the class around it."""
    if node is None:
        return Type("any")
    late = owner or ext.index.module
    scope = late if is_postponed(ext) else ext.index.scope_of(node)
    key, known = (late, lookup_key(scope, node)), _types(ext)
    if key not in known:
        known[key] = _Reader(ext, late).read(node, scope, 0)
    return known[key]


@cached
def _types(ext: Extension) -> dict[object, Type]:
    return {}


def lookup_key(scope: Scope, node: ast.expr) -> object:
    """Equal for two expressions that surely mean the same: a name that a scope takes from outside."""
    is_from_outside = isinstance(node, ast.Name) and (scope.parent is None or node.id not in scope.bindings)
    return (scope, node.id) if is_from_outside and isinstance(node, ast.Name) else node


def _typing_name(value: Definition) -> str:
    module, _, name = value.rpartition(".") if isinstance(value, str) else ("", "", "")
    return name if module in _TYPING else ""


def _arguments(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def _operands(node: ast.expr) -> list[ast.expr]:
    """The members of `a | b | c`."""
    found = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        found.append(node.right)
        node = node.left
    return [node, *reversed(found)]


class _Reader:
    def __init__(self, ext: Extension, late: Scope) -> None:
        self.ext = ext
        self.late = late  # where strings are resolved
        self.parts = 0

    def read(self, node: ast.expr | None, scope: Scope, depth: int) -> Type:
        self.parts += 1
        depth += 1
        if depth > MAX_DEPTH or self.parts > MAX_PARTS:
            return UNKNOWN
        match node:
            case ast.Constant(value=str(text)):
                return self.read(parse_expression(text), self.late, depth)
            case ast.Constant() if node.value is None or node.value is ...:
                return Type("none" if node.value is None else "...")
            case ast.BinOp(op=ast.BitOr()):
                return _union([self.read(operand, scope, depth) for operand in _operands(node)])
            case ast.Subscript():
                return self._generic(node, scope, depth)
            case ast.Name() | ast.Attribute():
                if alias := self._alias(node, scope):
                    return self.read(alias, self.ext.index.scope_of(alias), depth)
                value = self.ext.names.definition(node, scope)
                if isinstance(value, str | Class):
                    return Type(_HEADS.get(_typing_name(value), value))
        return UNKNOWN

    def _alias(self, node: ast.Name | ast.Attribute, scope: Scope) -> ast.expr | None:
        if isinstance(node, ast.Name):
            bindings = self.ext.index.bindings(node, scope)
        else:
            owner = self.ext.names.definition(node.value, scope)
            bindings = self.ext.classes.member(owner, node.attr) if isinstance(owner, Class) else ()
        return self.ext.index.assigned(bindings[0]) if len(bindings) == 1 else None

    def _generic(self, node: ast.Subscript, scope: Scope, depth: int) -> Type:
        origin = self.ext.names.definition(node.value, scope)
        name, items = _typing_name(origin), _arguments(node)
        if name == "Literal":
            return Type("literal", literals=tuple(items))
        if name == "Annotated" and items:
            inner = self.read(items[0], scope, depth)
            return inner._replace(metadata=(*inner.metadata, *items[1:]))
        args = [self.read(item, scope, depth) for item in items]
        if name in ("Optional", "Union") and args:
            return _union([*args, Type("none")] if name == "Optional" else args)
        if not isinstance(origin, str) or not args:
            return UNKNOWN
        return Type(_HEADS.get(name, origin), tuple(args))


def _union(members: list[Type]) -> Type:
    flat: list[Type] = []
    for member in members:
        flat += member.args if member.head == "union" and not member.metadata else [member]
    unique = tuple(dict.fromkeys(flat))
    return unique[0] if len(unique) == 1 else Type("union", unique)


def names_in(annotation: ast.expr) -> Iterator[str]:
    """The names that evaluating an annotation looks up, those in quotes included."""
    for node in ast.walk(annotation):
        if isinstance(node, ast.Name):
            yield node.id
        elif quoted := parse_expression(text_of(node) or ""):
            yield from (part.id for part in ast.walk(quoted) if isinstance(part, ast.Name))


def unresolvable(ext: Extension, annotation: ast.expr, owner: Scope | None = None) -> str | None:
    """Why evaluating an annotation raises, if it does."""
    late = owner or ext.index.module
    if isinstance(annotation, ast.Name) and annotation.id in _PLAIN_NAMES:
        return None
    pending = [(annotation, is_postponed(ext), annotation)]
    for node, is_late, origin in pending:
        scope = late if is_late else ext.index.scope_of(origin)
        children: list[ast.expr] = []
        match node:
            case ast.Constant(value=str(text)):
                if not (parsed := parse_expression(text)) or not text.strip():
                    return f"{text!r} is not a type"
                pending.append((parsed, True, origin))
            case ast.Name() if not _is_bound(ext, node, scope, is_late):
                return f"'{node.id}' is not defined at module level when the server reads it"
            case ast.Attribute():
                children = [node.value]
            case ast.List() | ast.Tuple():
                children = node.elts
            case ast.Subscript():
                generic = ext.names.definition(node.value, scope)
                if generic in BUILTIN_FUNCTIONS:
                    return f"the built-in function '{last_name(node.value)}' takes no [...]"
                children = [node.value, *_type_arguments(node, _typing_name(generic))]
            case ast.BinOp(op=ast.BitOr()):
                children = _operands(node)
                if reason := _bad_union(ext, children[:2], scope):
                    return reason
        pending += [(child, is_late, origin) for child in children]
    return None


def _type_arguments(node: ast.Subscript, generic: str) -> list[ast.expr]:
    """The arguments that are evaluated as types. `generic` is empty for one from outside `typing`."""
    items = _arguments(node)
    if generic == "Literal":
        return []
    if generic == "Annotated":
        return items[:1]
    return items if generic else [item for item in items if not text_of(item)]


def _bad_union(ext: Extension, pair: list[ast.expr], scope: Scope) -> str | None:
    """`|` needs a `typing` form on one side to accept a string or a function on the other."""
    not_types = []
    for node in pair:
        definition = ext.names.definition(node, scope)
        is_plain_type = (
            is_none(node) or isinstance(definition, Class) or str(definition).startswith("builtins.")
        )
        if text_of(node) is not None or definition in BUILTIN_FUNCTIONS:
            not_types.append(text_of(node) or last_name(node))
        elif not is_plain_type:
            return None
    return f"| does not apply to '{not_types[0]}'" if not_types else None


def _is_bound(ext: Extension, name: ast.Name, scope: Scope, is_late: bool) -> bool:
    if is_late and isinstance(scope, Class):
        # A model sees its own names, and those of the class around it.
        if any(outer and name.id in outer.bindings for outer in (scope, scope.parent)):
            return True
    return is_defined(ext, name, scope, at_once=not is_late)


def is_defined(ext: Extension, name: ast.Name, scope: Scope, at_once: bool = False) -> bool:
    """Whether a name may be bound. With `at_once`, a definition further down the module comes too late."""
    bindings = ext.index.bindings(name, scope)
    if at_once and not isinstance(scope, Function):
        bindings = [binding for binding in bindings if not _is_below(ext, binding, name)]
    if bindings or name.id.startswith("__") or ext.names.implicit(name.id):
        return True
    return bool(ext.names.star_imports - {"typing"}) or _binds_dynamically(ext)


def _is_below(ext: Extension, binding: ast.AST, name: ast.Name) -> bool:
    return ext.index.parents.get(ext.index.statement(binding)) is ext.index.tree and (
        end_of(binding)[0] > name.lineno and not isinstance(binding, ast.Name)
    )


@cached
def _binds_dynamically(ext: Extension) -> bool:
    has_type_parameters = any(getattr(node, "type_params", None) for node in ext.index.scopes)
    return bool(has_type_parameters or ext.index.reads("globals") or ext.index.reads("exec"))

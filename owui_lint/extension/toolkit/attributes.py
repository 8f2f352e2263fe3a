"""Whether a public attribute that is not a plain method is callable, and so taken for a tool."""

import ast
import re
from enum import Enum, auto
from typing import NamedTuple

from ...python.evaluation.library import Imported
from ...python.evaluation.objects import Instance, OwnClass, OwnFunction, Partial
from ...python.evaluation.value import Awaitable, Value
from ...python.imports import is_standard
from ...python.scopes import Class, Function, Lambda, last_name
from ..base import Extension, cached
from ..reach import at_load
from ..settings.valve_uses import models_held
from .members import offered_members, offered_methods

_UNINSPECTABLE = (
    r"operator\.(item|attr)getter\(\)|builtins\.(max|min|getattr|iter|next)"
    r"|typing\.[A-Z]\w+\[.*\]|time\.(time|time_ns|sleep|monotonic|perf_counter|strftime|localtime)"
)
_FUNCTIONS = (
    r"urllib\.(parse\.[a-z]\w+|request\.urlopen)|json\.(dump|load)s?|html\.(un)?escape|base64\.\w+code"
    r"|(requests|httpx)\.(get|post|put|patch|delete|request)|re\.(sub|search|match|findall|escape)"
    r"|os\.(getenv|path\.(join|exists|basename))|uuid\.uuid4|textwrap\.[a-z]+|asyncio\.(sleep|to_thread)"
)
_CALLABLE_RESULTS = (
    r"functools\.|typing\.|builtins\.\w+\[|operator\.|ctypes\.|"
    r"unittest\.|weakref\.ref|builtins\.(getattr|eval|next)"
)
_DATA_PACKAGES = (
    *("requests", "httpx", "aiohttp", "urllib3", "openai", "anthropic", "tiktoken", "redis", "boto3"),
    *("sqlalchemy", "loguru", "pytz", "open_webui", "bs4", "chromadb", "psycopg2", "pymongo"),
)
_DATA_METHODS = {name for kind in (str, list, dict) for name in dir(kind)} - {"get", "pop", "setdefault"}
_MAX_DEPTH = 6
_DATA_BASES = ("pydantic.BaseModel", "builtins.", "enum.", "collections.", "typing.")


class Nature(Enum):
    DATA = auto()
    FUNCTION = auto()  # has a name and a signature
    UNINSPECTABLE = auto()
    UNKNOWN = auto()


class Attribute(NamedTuple):
    name: str
    node: ast.AST
    nature: Nature
    spec_name: str = ""  # a function's own `__name__`
    function: Function | None = None


@cached
def other_attributes(ext: Extension) -> list[Attribute]:
    """The public attributes, methods aside, that exist when the tool is saved and are not plain data."""
    methods = set(offered_methods(ext))
    found = []
    for member in offered_members(ext):
        if member.function in methods and len(member.bindings) == 1:
            continue
        natures = {_nature(ext, member.name, node) for node in member.bindings}
        if all(attribute.nature is Nature.DATA for attribute in natures):
            continue
        bindings = [node for node in member.bindings if ext.index.scope_of(node) in at_load(ext)]
        if not bindings or (member.function in methods and len(bindings) == 1):
            continue
        natures = {attribute for attribute in natures if attribute.node in bindings}
        unusual = [attribute for attribute in natures if attribute.nature is not Nature.DATA]
        if len(unusual) == len(natures) == 1:
            found += unusual
        elif unusual:
            found.append(Attribute(member.name, bindings[0], Nature.UNKNOWN))
    return found


def _nature(ext: Extension, name: str, node: ast.AST) -> Attribute:
    if name == "valves" or _is_bound_to_data(ext, node):
        return Attribute(name, node, Nature.DATA)
    assigned = ext.index.assigned(node)
    if not assigned or ext.renames_functions:
        return Attribute(name, node, Nature.UNKNOWN)
    match value := ext.values.of(assigned).only:
        case OwnFunction(function=Function() as function) if not function.is_wrapped:
            return Attribute(name, node, Nature.FUNCTION, function.name, function)
        case OwnFunction(function=Lambda()):
            return Attribute(name, node, Nature.FUNCTION, "<lambda>")
        case Partial():
            return Attribute(name, node, Nature.UNINSPECTABLE)
        case Instance() if ext.classes.member(value.cls, "__call__"):
            return Attribute(name, node, Nature.UNINSPECTABLE)
        case Imported(path=path) if re.fullmatch(_UNINSPECTABLE, path):
            return Attribute(name, node, Nature.UNINSPECTABLE)
        case Imported(path=path) if re.fullmatch(_FUNCTIONS, path):
            return Attribute(name, node, Nature.FUNCTION, path.rpartition(".")[2])
    return Attribute(name, node, Nature.UNKNOWN)


def _is_bound_to_data(ext: Extension, node: ast.AST) -> bool:
    definition = ext.index.scopes.get(node)
    if isinstance(definition, Function):
        if not definition.is_property:
            return False
        results = definition.results
        return _declares_data(definition.node.returns) or all(_is_data(ext, result) for result in results)
    parent, assigned = ext.index.parents[node], ext.index.assigned(node)
    if isinstance(definition, Class) or isinstance(parent, ast.AugAssign):
        return True
    if isinstance(parent, ast.AnnAssign) and (not assigned or _declares_data(parent.annotation)):
        return True
    return assigned is not None and _is_data(ext, assigned)


def _declares_data(annotation: ast.expr | None) -> bool:
    if isinstance(annotation, ast.Subscript):
        is_optional = last_name(annotation.value) == "Optional"
        return _declares_data(annotation.slice if is_optional else annotation.value)
    kinds = ("str", "int", "float", "bool", "list", "dict", "set", "tuple", "bytes", "path")
    return annotation is not None and last_name(annotation).lower() in kinds


def _is_data(ext: Extension, node: ast.expr, depth: int = 0) -> bool:
    if all(_is_data_value(ext, value) for value in ext.values.of(node)):
        return True
    # The value is not known, but the expression may show that it cannot be called.
    match node:
        case ast.BinOp() | ast.UnaryOp() | ast.Compare():
            return True
        case ast.Attribute():
            return bool(models_held(ext, node.value))  # A valve holds what JSON can.
        case ast.Call() if _gives_data(ext, node):
            return True
    sources = [source for source in ext.origins.before(node) if isinstance(source, ast.expr)]
    return bool(sources) and depth < _MAX_DEPTH and all(_is_data(ext, one, depth + 1) for one in sources)


def _gives_data(ext: Extension, call: ast.Call) -> bool:
    if isinstance(call.func, ast.Attribute) and call.func.attr in _DATA_METHODS:
        return True
    callee = ext.values.of(call.func).only
    if isinstance(callee, OwnFunction):
        return _declares_data(getattr(callee.function.node, "returns", None))
    is_builtin = isinstance(callee, Imported) and callee.package == "builtins"
    return is_builtin and _is_data_path(f"{ext.values.path(call.func)}()")


def _is_data_value(ext: Extension, value: Value) -> bool:
    if isinstance(value, Instance):
        bases = ext.classes.foreign_bases(value.cls)
        is_plain = all(base and base.startswith(_DATA_BASES) for base in bases)
        return is_plain and not ext.classes.member(value.cls, "__call__")
    if path := getattr(value, "path", ""):
        return _is_data_path(path)
    return value.kind is not None or isinstance(value, OwnClass | Awaitable)


def _is_data_path(path: str) -> bool:
    package, name = path.partition(".")[0], path.rpartition(".")[2]
    if not (is_standard(package) or package in _DATA_PACKAGES) or re.match(_CALLABLE_RESULTS, path):
        return False
    # Classes are not offered, and a capital marks a class or a constant.
    return path.endswith((")", "]")) or name[:1].isupper() or name in ("environ", "logger", "parent")

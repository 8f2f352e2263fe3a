"""Whether a public attribute that is not a plain method is callable, and so taken for a tool."""

import ast
import re
from enum import Enum, auto
from typing import NamedTuple

from ..analysis.calls import at_load
from ..analysis.values import Instance, Value, Values
from ..python.imports import is_standard
from ..python.scopes import Class, Function, last_name
from .base import Extension, cached
from .members import offered_members, offered_methods

_UNINSPECTABLE = re.compile(
    r"functools\.partial\(\)|operator\.(item|attr)getter\(\)|builtins\.(max|min|getattr|iter|next)"
    r"|typing\.[A-Z]\w+\[.*\]|time\.(time|time_ns|sleep|monotonic|perf_counter|strftime|localtime)"
)
_FUNCTIONS = re.compile(
    r"urllib\.(parse\.[a-z]\w+|request\.urlopen)|json\.(dump|load)s?|html\.(un)?escape|base64\.\w+code"
    r"|(requests|httpx)\.(get|post|put|patch|delete|request)|re\.(sub|search|match|findall|escape)"
    r"|os\.(getenv|path\.(join|exists|basename))|uuid\.uuid4|textwrap\.[a-z]+|asyncio\.(sleep|to_thread)"
)
_CALLABLE_RESULTS = re.compile(
    r"functools\.|typing\.|builtins\.\w+\[|operator\.|ctypes\.|unittest\.|weakref\.ref|builtins\.(getattr|eval|next)"
)
_DATA_PACKAGES = (
    *("requests", "httpx", "aiohttp", "urllib3", "openai", "anthropic", "tiktoken", "redis", "boto3"),
    *("sqlalchemy", "loguru", "pytz", "open_webui", "bs4", "chromadb", "psycopg2", "pymongo"),
)
_DATA_METHODS = {name for kind in (str, list, dict) for name in dir(kind)} - {"get", "pop", "setdefault"}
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
        bindings = [node for node in member.bindings if ext.index.scope_of(node) in at_load(ext)]
        if not bindings or (member.function in methods and len(bindings) == 1):
            continue
        natures = {_nature(ext, member.name, node) for node in bindings}
        unusual = [attribute for attribute in natures if attribute.nature is not Nature.DATA]
        if len(unusual) == len(natures) == 1:
            found += unusual
        elif unusual:
            found.append(Attribute(member.name, bindings[0], Nature.UNKNOWN))
    return found


def _nature(ext: Extension, name: str, node: ast.AST) -> Attribute:
    values = ext.old_values
    definition = ext.index.scopes.get(node)
    if isinstance(definition, Function) and definition.is_property:
        results = [result.value for result in definition.all(ast.Return) if result.value]
        is_data = _declares_data(definition.node.returns) or all(_is_data(values, value) for value in results)
        return Attribute(name, node, Nature.DATA if is_data else Nature.UNKNOWN)
    parent = ext.index.parents[node]
    assigned = ext.index.assigned(node)
    if isinstance(definition, Class) or isinstance(parent, ast.AugAssign) or name == "valves":
        return Attribute(name, node, Nature.DATA)
    if isinstance(parent, ast.AnnAssign) and (not assigned or _declares_data(parent.annotation)):
        return Attribute(name, node, Nature.DATA)
    if assigned and _is_data(values, assigned):
        return Attribute(name, node, Nature.DATA)
    if ext.renames_functions:
        return Attribute(name, node, Nature.UNKNOWN)
    match value := values.of(assigned):
        case ast.Lambda():
            return Attribute(name, node, Nature.FUNCTION, "<lambda>")
        case Function() if not value.is_wrapped:
            return Attribute(name, node, Nature.FUNCTION, value.name, value)
        case Instance() if values.class_member(value.cls, "__call__"):
            return Attribute(name, node, Nature.UNINSPECTABLE)
        case str() if _UNINSPECTABLE.fullmatch(value):
            return Attribute(name, node, Nature.UNINSPECTABLE)
        case str() if _FUNCTIONS.fullmatch(value):
            return Attribute(name, node, Nature.FUNCTION, value.rpartition(".")[2])
    return Attribute(name, node, Nature.UNKNOWN)


def _declares_data(annotation: ast.expr | None) -> bool:
    if isinstance(annotation, ast.Subscript):
        return _declares_data(
            annotation.slice if last_name(annotation.value) == "Optional" else annotation.value
        )
    kinds = ("str", "int", "float", "bool", "list", "dict", "set", "tuple", "bytes", "path")
    return annotation is not None and last_name(annotation).lower() in kinds


def _is_data(values: Values, node: ast.expr) -> bool:
    if (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in _DATA_METHODS
    ):
        return True
    if isinstance(node, ast.Call) and isinstance(callee := values.of(node.func), Function):
        if _declares_data(callee.node.returns):
            return True
    if isinstance(node, ast.BoolOp) and len(node.values) < 20:
        return all(_is_data(values, choice) for choice in node.values)
    if isinstance(node, ast.Attribute) and "valves" in last_name(node.value).lower():
        return True  # A valve holds what JSON can.
    return all(_is_data_value(values, value) for value in values.options(node))


def _is_data_value(values: Values, value: Value) -> bool:
    match value:
        case Instance():
            bases = values.foreign_bases(value.cls)
            is_plain = all(isinstance(base, str) and base.startswith(_DATA_BASES) for base in bases)
            return is_plain and not values.class_member(value.cls, "__call__")
        case str():
            package, name = value.partition(".")[0], value.rpartition(".")[2]
            if not (is_standard(package) or package in _DATA_PACKAGES) or _CALLABLE_RESULTS.match(value):
                return False
            # Classes are not offered, and a capital marks a class or a constant.
            return value.endswith((")", "]")) or name[:1].isupper() or name in ("environ", "logger", "parent")
    return isinstance(value, Class | ast.expr) and not isinstance(value, ast.Lambda)

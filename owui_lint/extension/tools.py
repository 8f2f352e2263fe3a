"""The methods of `Tools` as the model sees them, and which of them are only helpers."""

import ast
import re
from functools import cached_property

from ..analysis.calls import calls_to
from ..python.scopes import Class, Function, Parameter, is_none, keyword, last_name, text_of
from ..server import docstrings, hooks
from . import models
from .annotations import Type, read_type
from .base import Extension, cached
from .decorators import decoration
from .docstring_layout import Docstring
from .members import offered_methods

_CALLABLE = ("typing.Callable", "collections.abc.Callable", "builtins.callable")
_CODE_ONLY_NAMES = ("emitter", "event_emitter", "event_call", "session", "client", "soup", "cursor", "conn")
_PATCHES = ("__doc__", "__signature__", "__annotations__", "__name__", "__defaults__", "__kwdefaults__")
_PLUMBING_NAME = re.compile(
    r"^(is|validate|saniti[sz]e|normali[sz]e|clean|resolve|emit|ensure|parse|format|build)_"
    r"|_(cleaner|helper|headers|creds|credentials|client|session|token|directories)$"
)
_JSON_ATTRIBUTES = {name for kind in (str, list, dict, int, float) for name in dir(kind)}


class Tool:
    def __init__(self, ext: Extension, function: Function) -> None:
        self.function = function
        self.name = function.name
        self.node = function.node
        self.text = text_of(function.docstring) or ""
        self.doc = Docstring(self.text, {parameter.name for parameter in function.parameters})
        self.is_patched = not _patched(ext).isdisjoint((function, None))
        self.described = docstrings.parameter_texts(self.text, ext.server)
        # What the model can fill in.
        self.parameters = [
            p for p in function.call_parameters if not (p.name.startswith("_") or p.is_variadic)
        ]
        self.types: dict[str, Type] = {p.name: read_type(ext, p.node.annotation) for p in self.parameters}
        self.fields = {
            p.name: call for p in function.call_parameters if (call := models.field_call(ext, p.default))
        }

    @cached_property
    def undescribed(self) -> list[Parameter]:
        by_field = {name for name, call in self.fields.items() if keyword(call, "description")}
        by_type = {name for name, kind in self.types.items() if _brings_description(kind)}
        described = {*self.described, *by_field, *by_type}
        return [parameter for parameter in self.parameters if parameter.name not in described]

    @cached_property
    def description(self) -> str:
        return docstrings.description(self.text, "")

    def can_take_line(self, name: str) -> bool:
        """Whether a new `:param` line would add a description to the schema, and change nothing else."""
        return name in self.types and name not in self.fields and name not in self.described

    @property
    def typeless(self) -> list[Parameter]:
        """The parameters whose schema, as pydantic builds it, has no `type`."""
        return [
            parameter
            for parameter in self.parameters
            if self.types[parameter.name].head in ("any", "union") and not self._extends_schema(parameter)
        ]

    def _extends_schema(self, parameter: Parameter) -> bool:
        call = self.fields.get(parameter.name)
        return call is not None and keyword(call, "json_schema_extra") is not None

    @property
    def is_documented(self) -> bool:
        first = self.node.body[0]
        has_fstring = isinstance(first, ast.Expr) and isinstance(first.value, ast.JoinedStr)
        return bool(self.text.strip() or has_fstring or len(self.undescribed) < len(self.parameters))

    @property
    def explains_parameters(self) -> bool:
        return bool(self.doc.param_lines or self.doc.sections or self.fields)

    @property
    def takes_injected(self) -> bool:
        return any(parameter.name in hooks.ALL_INJECTED for parameter in self.function.parameters)


def _brings_description(kind: Type) -> bool:
    """The docstring of a model or an enum becomes the parameter's description."""
    head = kind.choices[0].head if len(kind.choices) == 1 else None
    return isinstance(head, Class) and bool(ast.get_docstring(head.node, clean=False))


@cached
def _patched(ext: Extension) -> set[Function | None]:
    """The functions whose docstring or signature the file assigns to; None for one that is not known."""
    found: set[Function | None] = set()
    for name in _PATCHES:
        for node in ext.index.attributes.get(name, ()):
            if isinstance(node.ctx, ast.Store) or (name == "__annotations__" and not ext.index.call_of(node)):
                owner = node.value
                if isinstance(owner, ast.Attribute) and owner.attr == "__func__":
                    owner = owner.value
                target = ext.old_values.of(owner)
                if target is None or isinstance(target, Function):
                    found.add(target)
    return found


@cached
def offered(ext: Extension) -> list[Tool]:
    """Every method that the server builds a spec for."""
    return [Tool(ext, method) for method in offered_methods(ext)]


@cached
def intended(ext: Extension) -> list[Tool]:
    """The offered methods that the author means as tools."""
    return [tool for tool in offered(ext) if tool not in helpers(ext) and tool.name not in hooks.LIFECYCLE]


@cached
def inspected(ext: Extension) -> list[Tool]:
    """The offered methods whose own signature the server reads. A helper's can stop the save too."""
    effects = [(tool, decoration(ext, tool.function)) for tool in offered(ext)]
    return [tool for tool, effect in effects if not (effect.unknown or effect.hides_signature)]


@cached
def inspected_tools(ext: Extension) -> list[Tool]:
    """Those of `inspected` that the author means as tools."""
    meant = set(intended(ext))
    return [tool for tool in inspected(ext) if tool in meant]


@cached
def helpers(ext: Extension) -> dict[Tool, str]:
    """The offered methods that are meant for the file's own use, each with the evidence."""
    public = [tool for tool in offered(ext) if not tool.name.startswith("_")]
    found = {tool: "its name starts with _" for tool in offered(ext) if tool.name.startswith("_")}
    habits = _Habits([tool for tool in public if not _calls_of(ext, tool)])
    for tool in public:
        if evidence := _evidence(ext, tool, habits):
            found[tool] = evidence
    # A class of nothing but helpers would have no purpose.
    return (
        found
        if any(tool not in found for tool in public)
        else {t: e for t, e in found.items() if t not in public}
    )


class _Habits:
    """How the methods that nothing in the file calls, the sure tools, are written."""

    def __init__(self, tools: list[Tool]) -> None:
        self.documented = sum(tool.is_documented for tool in tools)
        self.undocumented = len(tools) - self.documented
        parameters = [parameter for tool in tools for parameter in tool.parameters]
        self.annotate = bool(parameters) and all(parameter.node.annotation for parameter in parameters)


def _calls_of(ext: Extension, tool: Tool) -> list[ast.expr]:
    references = ext.old_values.references(tool.function)
    return [
        node for node in references if ext.index.scope_of(node) is not tool.function and _is_use(ext, node)
    ]


def _is_use(ext: Extension, reference: ast.expr) -> bool:
    """Not `alias = method`, nor `method.__doc__ = ...`."""
    return not isinstance(ext.index.parents[reference], ast.Attribute | ast.Assign)


def _evidence(ext: Extension, tool: Tool, habits: _Habits) -> str | None:
    function = tool.function
    is_called = bool(_calls_of(ext, tool))
    if tool.name in hooks.LIFECYCLE and not is_called:
        return None
    for parameter in tool.parameters:
        if (is_called or not tool.explains_parameters) and _only_code_can_pass(ext, tool, parameter):
            return f"only code could pass its '{parameter.name}'"
    if not is_called:
        is_odd_one_out = not tool.is_documented and habits.documented >= habits.undocumented
        return "it has no docstring, unlike the tools" if is_odd_one_out and not tool.takes_injected else None
    if not function.is_generator and all(not r.value or is_none(r.value) for r in function.all(ast.Return)):
        return "it is called in this file and returns nothing"
    returns_text = last_name(function.node.returns or function.node) == "str"
    if not tool.is_documented:
        # Where the tools go without docstrings too, the lack of one says nothing.
        is_like_the_tools = returns_text and habits.undocumented > max(habits.documented, 1)
        return None if is_like_the_tools else "it has no docstring and is called in this file"
    if tool.takes_injected or _is_passed_through(ext, tool):
        return None
    sign = _sign_of_plumbing(ext, tool, habits)
    return sign and f"it is called in this file and {sign}"


def _sign_of_plumbing(ext: Extension, tool: Tool, habits: _Habits) -> str | None:
    result = read_type(ext, tool.node.returns)
    if any(choice.head in ("tuple", "bytes") for choice in result.choices):
        return "its result suits only code"
    if any(kind.head == "bytes" for kind in tool.types.values()):
        return "takes bytes"
    if habits.annotate and not all(parameter.node.annotation for parameter in tool.parameters):
        return "is not annotated like the tools"
    if re.match(r"(?i)\s*(an? )?(internal|helper|private)\b", tool.text):
        return "its docstring says so"
    if _PLUMBING_NAME.search(tool.name) and not tool.explains_parameters:
        return "is named like one"
    return None


def _is_passed_through(ext: Extension, tool: Tool) -> bool:
    """Whether a caller returns the result as its own, as one tool does that reuses another."""
    for edge in calls_to(ext)[tool.function]:
        parent = ext.index.parents[edge.call]
        if isinstance(ext.index.parents[parent] if isinstance(parent, ast.Await) else parent, ast.Return):
            return True
    return False


def _only_code_can_pass(ext: Extension, tool: Tool, parameter: Parameter) -> bool:
    heads = [choice.head for choice in tool.types[parameter.name].choices]
    if all(head in _CALLABLE for head in heads):
        return True
    if heads != ["any"] or len(tool.function.bindings[parameter.name]) > 1:
        return False
    for use in tool.function.reads.get(parameter.name, ()):
        parent = ext.index.parents[use]
        if ext.index.call_of(use) or (
            isinstance(parent, ast.Attribute) and parent.attr not in _JSON_ATTRIBUTES
        ):
            return True
    return parameter.name in _CODE_ONLY_NAMES and not tool.explains_parameters

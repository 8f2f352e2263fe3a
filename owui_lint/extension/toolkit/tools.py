"""The methods of `Tools` as the model sees them, and which of them are only helpers."""

import ast
from functools import cached_property

from ...python.evaluation.objects import OwnFunction
from ...python.evaluation.value import UNKNOWN
from ...python.scopes import Class, Function, Parameter, Routine, keyword, text_of
from ...server import docstrings, hooks
from ..base import Extension, cached
from ..settings import models
from .annotations import Type, read_type
from .decorators import decoration
from .docstring_layout import Docstring
from .helper_signs import Signs
from .members import offered_methods

_PATCHES = ("__doc__", "__signature__", "__annotations__", "__name__", "__defaults__", "__kwdefaults__")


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
        self.parameters: list[Parameter] = []
        self.types: dict[str, Type] = {}
        # The `Field(...)` defaults, those of hidden parameters too.
        self.fields: dict[str, ast.Call] = {}
        for parameter in function.call_parameters:
            if not parameter.name.startswith("_") and not parameter.is_variadic:
                self.parameters.append(parameter)
                self.types[parameter.name] = read_type(ext, parameter.node.annotation)
            if call := models.field_call(ext, parameter.default):
                self.fields[parameter.name] = call
        self._ext = ext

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
        parameter = self.function.parameter(name)
        if not parameter or name not in self.types or name in self.described:
            return False
        # A `Field` may also come from a variable, or under another name such as FastAPI's `Query`.
        paths = self._ext.values.paths(parameter.default) if parameter.default else []
        return not any(path.startswith(("pydantic.", "fastapi.")) for path in paths)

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
def _patched(ext: Extension) -> set[Routine | None]:
    """The functions whose docstring or signature the file assigns to; None for one that is not known."""
    found: set[Routine | None] = set()
    for name in _PATCHES:
        for node in ext.index.attributes.get(name, ()):
            if isinstance(node.ctx, ast.Store) or (name == "__annotations__" and not ext.index.call_of(node)):
                owner = node.value
                if isinstance(owner, ast.Attribute) and owner.attr == "__func__":
                    owner = owner.value
                target = ext.values.of(owner).only
                if isinstance(target, OwnFunction):
                    found.add(target.function)
                elif target is UNKNOWN:
                    found.add(None)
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
    hidden = {tool: "its name starts with _" for tool in offered(ext) if tool.name.startswith("_")}
    public = [tool for tool in offered(ext) if tool not in hidden]
    signs = Signs(ext, public)
    found = {tool: evidence for tool in public if (evidence := signs.evidence(tool))}
    # A class of nothing but helpers would have no purpose.
    return hidden | found if len(found) < len(public) else hidden

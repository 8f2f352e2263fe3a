"""The fields and settings of pydantic models, and the arguments of `Field(...)`."""

import ast
from collections import defaultdict
from typing import NamedTuple

from ...python.classes import BASE_MODEL
from ...python.evaluation.objects import Instance
from ...python.scopes import Class, keyword, last_name, unpacks
from ...python.source import start_of
from ..base import Extension, cached
from ..toolkit.annotations import lookup_key

# The modules in which pydantic defines the names that it exports. `pydantic.v1` is not among them.
_PYDANTIC_MODULES = (
    "pydantic",
    "pydantic.fields",
    "pydantic.types",
    "pydantic.config",
    "pydantic.functional_validators",
)


class ModelField(NamedTuple):
    name: str
    node: ast.AnnAssign
    owner: Class
    call: ast.Call | None  # its `Field(...)`

    @property
    def default(self) -> ast.expr | None:
        return field_default(self.call) if self.call else real_default(self.node.value)

    @property
    def is_required(self) -> bool:
        if self.call:
            return is_required(self.call)
        # In `Annotated[int, Field(3)]`, a call in the annotation brings the default.
        has_call = any(isinstance(part, ast.Call) for part in ast.walk(self.node.annotation))
        return self.default is None and not has_call

    def option(self, name: str) -> ast.expr | None:
        """One keyword argument of its `Field(...)`."""
        return keyword(self.call, name) if self.call else None


class Settings(NamedTuple):
    """What `model_config`, `class Config` and class keywords say, those of the bases included."""

    options: dict[str, ast.expr]
    is_complete: bool

    def may_set(self, *names: str) -> bool:
        return not self.is_complete or any(name in self.options for name in names)

    @property
    def is_empty(self) -> bool:
        return self.is_complete and not self.options


def pydantic_name(ext: Extension, node: ast.expr) -> str:
    """The name under which pydantic exports what an expression stands for, or else nothing."""
    # A class of valves asks about the same `Field` for each of its lines.
    key = lookup_key(ext.index.scope_of(node), node)
    known = _pydantic_names(ext)
    if key not in known:
        module, _, name = (ext.names.path(node) or _path_without_fallbacks(ext, node)).rpartition(".")
        known[key] = name if module in _PYDANTIC_MODULES else ""
    return known[key]


@cached
def _pydantic_names(ext: Extension) -> dict[object, str]:
    return {}


def _path_without_fallbacks(ext: Extension, node: ast.expr) -> str:
    """Every server has pydantic, so a stand-in that a handler defines for it is never used."""
    bindings = ext.index.bindings(node) if isinstance(node, ast.Name) else ()
    if len(bindings) < 2:
        return ""
    tried = [
        binding
        for binding in bindings
        if not any(isinstance(parent, ast.ExceptHandler) for _, parent in ext.index.ancestors(binding))
    ]
    definition = ext.names.agreed(tried)
    return definition if isinstance(definition, str) else ""


def pydantic_calls(ext: Extension, name: str) -> list[ast.Call]:
    """The calls of one of pydantic's functions, under whatever name it is imported."""
    calls = ext.index.calls(name, *_renamed_imports(ext).get(name, ()))
    return [call for call in calls if pydantic_name(ext, call.func) == name]


@cached
def _renamed_imports(ext: Extension) -> dict[str, set[str]]:
    found = defaultdict(set)
    for imported in ext.imports:
        if imported.alias.asname not in (None, imported.alias.name):
            found[imported.alias.name].add(str(imported.alias.asname))
    return found


def is_model(ext: Extension, cls: Class) -> bool:
    """Whether a class is a pydantic model with no base that cannot be read."""
    bases = ext.classes.foreign_bases(cls)
    if bases != [None]:
        return bool(bases) and all(base in BASE_MODEL for base in bases)
    written = [base for owner in ext.classes.lineage(cls) for base in owner.node.bases]
    foreign = [base for base in written if not isinstance(ext.names.definition(base), Class)]
    return bool(foreign) and all(pydantic_name(ext, base) == "BaseModel" for base in foreign)


def holds_model(ext: Extension, node: ast.expr) -> bool:
    value = ext.values.of(node).only
    return isinstance(value, Instance) and is_model(ext, value.cls)


def field_call(ext: Extension, node: ast.expr | None) -> ast.Call | None:
    return node if isinstance(node, ast.Call) and pydantic_name(ext, node.func) == "Field" else None


def real_default(default: ast.expr | None) -> ast.expr | None:
    """To pydantic, `...` means that there is no default."""
    return None if isinstance(default, ast.Constant) and default.value is ... else default


def field_default(call: ast.Call) -> ast.expr | None:
    return real_default(call.args[0] if call.args else keyword(call, "default"))


def is_required(call: ast.Call) -> bool:
    return not (field_default(call) or keyword(call, "default_factory") or unpacks(call))


def annotated_names(ext: Extension, cls: Class) -> dict[str, ModelField]:
    """The annotated names of a class and its bases, in pydantic's order. `_private` ones are included."""
    found = {}
    for owner in reversed(ext.classes.lineage(cls)):
        for node in sorted(owner.all(ast.AnnAssign), key=start_of):
            outer = node.annotation.value if isinstance(node.annotation, ast.Subscript) else node.annotation
            if isinstance(node.target, ast.Name) and last_name(outer) != "ClassVar":
                found[node.target.id] = ModelField(node.target.id, node, owner, field_call(ext, node.value))
    found.pop("model_config", None)
    return found


def fields(ext: Extension, cls: Class) -> list[ModelField]:
    return [field for name, field in annotated_names(ext, cls).items() if not name.startswith("_")]


def settings(ext: Extension, cls: Class) -> Settings:
    parts: list[dict[str, ast.expr] | None] = []
    for owner in reversed(ext.classes.lineage(cls)):
        parts += [_config_class(ext, node) for node in owner.bindings.get("Config", ())]
        parts += [
            _config_dict(ext, ext.index.assigned(node)) for node in owner.bindings.get("model_config", ())
        ]
        parts.append(_by_keyword(owner.node.keywords))
    options = {name: value for part in parts if part for name, value in part.items()}
    return Settings(options, is_complete=None not in parts)


def _config_class(ext: Extension, node: ast.AST) -> dict[str, ast.expr] | None:
    if not isinstance(node, ast.ClassDef) or node.bases:
        return None
    bindings = ext.index.scopes[node].bindings
    values = {name: ext.index.assigned(targets[-1]) for name, targets in bindings.items()}
    options = {name: value for name, value in values.items() if value}
    return options if len(options) == len(values) else None


def _config_dict(ext: Extension, node: ast.expr | None) -> dict[str, ast.expr] | None:
    if isinstance(node, ast.Call) and pydantic_name(ext, node.func) == "ConfigDict":
        return None if node.args else _by_keyword(node.keywords)
    return ext.containers.written_dict(node)


def _by_keyword(keywords: list[ast.keyword]) -> dict[str, ast.expr] | None:
    options = {given.arg: given.value for given in keywords if given.arg}
    return options if len(options) == len(keywords) else None

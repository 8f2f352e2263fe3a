"""OWU610 to OWU613: how valves are declared."""

import ast

from ..extension.base import Extension
from ..extension.reach import stops_the_save
from ..extension.settings import models
from ..extension.settings.models import ModelField
from ..extension.settings.valves import ValveModel, constructions, field_type, valve_fields, valve_models
from ..extension.toolkit.annotations import BUILTIN_FUNCTIONS, is_postponed, unresolvable
from ..findings import Hit, Outcome
from ..python.scopes import Function, last_name, text_of
from .base import ERROR, Hits, listed, quoted, rule

_SECRET_TYPES = ("pydantic.SecretStr", "pydantic.types.SecretStr")
_SCALARS = ("str", "int", "float", "bool")
_EMPTY_VALUES = {"str": '""', "int": "0", "float": "0.0", "bool": "False", "list": "[]", "dict": "{}"}
_BY_NAME = ("populate_by_name", "validate_by_name")
LOST = "a saved value is lost"


def _models(ext: Extension) -> list[ValveModel]:
    return [model for model in valve_models(ext).values() if model.is_model]


@rule("OWU610", ERROR)
def required_valve(ext: Extension) -> Hits:
    '''A valve has no default.

    Valves are first built with no values. If `__init__` builds them, the save fails; otherwise every chat
    does until the value is set. In `UserValves` it fails for each user who has not set it.

    Example:
        from pydantic import BaseModel

        class Tools:
            class Valves(BaseModel):
    -           zone: str
    +           zone: str = "UTC"

            def __init__(self):
                self.valves = self.Valves()

            async def now(self) -> str:
                """Tell the time."""
                return f"noon in {self.valves.zone}"
    '''
    for model in _models(ext):
        required = [field for field in model.fields if field.is_required]
        if not required or _fills_itself(ext, model):
            continue
        problem = f"{model.role} has no default for {listed(field.name for field in required)}"
        outcome, effect = _without_values(ext, model)
        for field in required:
            remedy = _give_default(ext, field)
            yield Hit(field.node.target, problem, outcome, remedy, effect=effect, once_for=model.cls)


def _fills_itself(ext: Extension, model: ValveModel) -> bool:
    for method in ext.classes.methods(model.cls):
        if method.name == "__init__" or {"model_validator", "root_validator"} & {*method.decorator_names}:
            return True
    return False


def _without_values(ext: Extension, model: ValveModel) -> tuple[Outcome, str]:
    for call in constructions(ext, model):
        if not call.args and not call.keywords and stops_the_save(ext, call):
            return Outcome.SAVE_FAILS, f"{model.role}() raises in __init__ and the save fails"
    if model.role == "Valves":
        return Outcome.CALL_FAILS, "every chat fails until it is set"
    return Outcome.CALL_FAILS, "the valves cannot be built for a user who has not set it"


def _give_default(ext: Extension, field: ModelField) -> str:
    kind = field_type(ext, field)
    value = "None" if kind.is_optional else _EMPTY_VALUES.get(str(kind.head), "value")
    return f"write Field(default={value})" if field.call else f"add '= {value}'"


@rule("OWU611", ERROR)
def unsavable_valve(ext: Extension) -> Hits:
    '''A valve cannot keep a saved value.

    Values are stored as JSON under the field's name. With an `alias` or as `SecretStr`, the form reports
    success and the default stays. A name with a leading `_` is not a field at all.

    Example:
        from pydantic import BaseModel, Field

        class Tools:
            class Valves(BaseModel):
    -           zone: str = Field("UTC", alias="ZONE")
    +           zone: str = Field("UTC")

            def __init__(self):
                self.valves = self.Valves()

            async def now(self) -> str:
                """Tell the time."""
                return f"noon in {self.valves.zone}"
    '''
    for model, field in valve_fields(ext):
        name, target = quoted(field.name), field.node.target
        alias = text_of(field.option("alias") or field.option("validation_alias"))
        if alias and alias != field.name and not model.settings.may_set(*_BY_NAME):
            problem = f"{name} is stored under its name but read by its alias"
            yield Hit(target, problem, Outcome.SETTING_LOST, "remove the alias", effect=LOST)
        elif _is_secret_str(ext, field) and not ext.index.mentions("field_serializer"):
            problem = f"{name} is a SecretStr, which cannot be stored"
            yield Hit(target, problem, Outcome.SETTING_LOST, "use str with the password input", effect=LOST)
    for model in _models(ext):
        yield from _private_valves(ext, model)


def _is_secret_str(ext: Extension, field: ModelField) -> bool:
    return any(choice.head in _SECRET_TYPES for choice in field_type(ext, field).choices)


def _private_valves(ext: Extension, model: ValveModel) -> Hits:
    if not any(name.startswith("_") for owner in ext.classes.lineage(model.cls) for name in owner.bindings):
        return
    for name, field in models.annotated_names(ext, model.cls).items():
        if not name.startswith("_") or name.endswith("__"):
            continue
        target = field.node.target
        if field.call:
            yield Hit(
                target, f"pydantic takes no field named {quoted(name)}", Outcome.SAVE_FAILS, "drop the _"
            )
        elif isinstance(field.node.value, ast.Constant) and not ext.index.stores(name):
            effect = "it is missing from the form and cannot be set"
            yield Hit(
                target, f"{quoted(name)} starts with _", Outcome.SETTING_LOST, "drop the _", effect=effect
            )


@rule("OWU612", ERROR)
def malformed_valve(ext: Extension) -> Hits:
    '''A valve has no usable annotation, or a stray comma after its default.

    Pydantic refuses a field without a type, and cannot build a model whose annotation uses an undefined
    name. From 0.9.6 a method such as `dict` hides the type of that name in the class's annotations. A
    trailing comma makes the default a tuple.

    Example:
        from pydantic import BaseModel

        class Tools:
            class Valves(BaseModel):
    -           zone = "UTC"
    +           zone: str = "UTC"

            def __init__(self):
                self.valves = self.Valves()

            async def now(self) -> str:
                """Tell the time."""
                return f"noon in {self.valves.zone}"
    '''
    for model in _models(ext):
        yield from _unannotated(ext, model)
    for model, field in valve_fields(ext):
        yield from _unusable_annotation(ext, model, field)
        if _has_stray_comma(ext, field):
            problem = f"the comma at the end makes the default of {quoted(field.name)} a tuple"
            yield Hit(field.node.target, problem, Outcome.WRONG_VALUE, "remove it", effect="")


def _unannotated(ext: Extension, model: ValveModel) -> Hits:
    if model.settings.may_set("ignored_types"):
        return
    for statement in model.cls.all(ast.Assign):
        target = statement.targets[0]
        name = last_name(target)
        is_exempt = name == "model_config" or name.startswith("_") or name in model.names
        if not is_exempt and _is_data(ext, statement.value):
            remedy = f"write '{name}: {_type_of_default(ext, statement.value)} = ...'"
            yield Hit(target, f"the valve {quoted(name)} has no annotation", Outcome.SAVE_FAILS, remedy)


def _is_data(ext: Extension, node: ast.expr) -> bool:
    values = ext.values.of(node)
    return bool(models.field_call(ext, node)) or (bool(values) and all(value.kind for value in values))


def _type_of_default(ext: Extension, node: ast.expr) -> str:
    call = models.field_call(ext, node)
    default = models.field_default(call) if call else node
    kind = ext.values.of(default).without_none.kind
    return kind.__name__ if kind else "str"


def _unusable_annotation(ext: Extension, model: ValveModel, field: ModelField) -> Hits:
    annotation = field.node.annotation
    # Where annotations are not postponed, this is OWU012.
    if is_postponed(ext) and (reason := unresolvable(ext, annotation, field.owner)):
        remedy = "correct the annotation or import the name"
        effect = f"{model.role} cannot be built"
        yield Hit(annotation, reason, _without_values(ext, model)[0], remedy, effect=effect, once_for=reason)
    if shadowed := _shadowed_type(ext, field):
        yield Hit(
            annotation,
            f"{quoted(shadowed)} here is the method of {model.role}, and not the type",
            Outcome.SETTING_LOST,
            "rename the method, or use the type's name from typing",
            effect="pydantic takes the field for a call of it, and the form fails",
        )
    heads = [str(part.head) for part in field_type(ext, field).parts() if part.head in BUILTIN_FUNCTIONS]
    if heads and not model.settings.may_set("arbitrary_types_allowed"):
        problem = f"{quoted(heads[0].removeprefix('builtins.'))} is a built-in function, not a type"
        yield Hit(annotation, problem, Outcome.SAVE_FAILS, "name a type such as str")


def _shadowed_type(ext: Extension, field: ModelField) -> str | None:
    """Pydantic looks a postponed annotation up in the finished class first."""
    methods = {
        method.name
        for method in ext.index.children(field.owner)
        if isinstance(method, Function) and not method.node.decorator_list
        if is_postponed(ext) or method.node.lineno < field.node.lineno
    }
    names = (
        [node.id for node in ast.walk(field.node.annotation) if isinstance(node, ast.Name)] if methods else []
    )
    return next((name for name in names if name in methods), None)


def _has_stray_comma(ext: Extension, field: ModelField) -> bool:
    default = field.node.value
    if not isinstance(default, ast.Tuple) or len(default.elts) != 1:
        return False
    if not ext.source.segment(default).endswith(","):
        return False
    return bool(models.field_call(ext, default.elts[0])) or field_type(ext, field).head in _SCALARS


@rule("OWU613", ERROR)
def valves_not_a_model(ext: Extension) -> Hits:
    '''`Valves` or `UserValves` is not a pydantic model.

    The server asks it for a schema, so the settings form answers with an error. An empty class, which has
    nothing to set, is not reported.

    Example:
    +   from pydantic import BaseModel
    +
        class Tools:
    -       class Valves:
    +       class Valves(BaseModel):
                zone: str = "UTC"

            def __init__(self):
                self.valves = self.Valves()

            async def now(self) -> str:
                """Tell the time."""
                return f"noon in {self.valves.zone}"
    '''
    for model in valve_models(ext).values():
        if _is_plain_class(ext, model):
            yield Hit(
                model.cls.node,
                f"{model.role} is not a pydantic model",
                Outcome.SETTING_LOST,
                f"write 'class {model.cls.name}(BaseModel):', with an annotation on each field",
                effect="its form answers HTTP 500 and nothing can be set",
            )


def _is_plain_class(ext: Extension, model: ValveModel) -> bool:
    classes, cls = ext.classes, model.cls
    if classes.foreign_bases(cls) or classes.member(cls, "schema"):
        return False
    has_members = any(owner.bindings for owner in classes.lineage(cls))
    return has_members and all(last_name(decorator) == "dataclass" for decorator in cls.node.decorator_list)

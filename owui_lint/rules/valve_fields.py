"""OWU610 to OWU615: how valves are declared."""

import ast
import re

from ..analysis import literals
from ..analysis.calls import at_load
from ..extension import models
from ..extension.annotations import BUILTIN_FUNCTIONS, Type, is_postponed, read_type, unresolvable
from ..extension.base import Extension
from ..extension.models import ModelField
from ..extension.valves import ValveModel, input_settings, valve_fields, valve_models
from ..findings import OldHit
from ..plans import valves as plans
from ..python.scopes import Function, keyword, last_name, text_of
from ..python.source import words_in
from ..server import versions
from .base import ERROR, WARNING, Hits, listed, quoted, rule
from .outcomes import failure

_INPUTS = ("password", "select", "multiselect", "color", "map")
_SECRET = re.compile(
    r"(?:^|_)(?:api_?keys?|(?:secret|access|private|license|subscription|auth|app|encryption)_key"
    r"|secret|password|passwd|passphrase|pat|token)$"
)
# A model's tokens are no secrets.
_NOT_SECRET = re.compile(
    r"(?:^|_)(?:max|min|stop|start|end|eos|bos|pad|think\w*|per|use|has|is|page|show|header)_|public"
)


def _type(ext: Extension, field: ModelField) -> Type:
    return read_type(ext, field.node.annotation, field.owner)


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
    for model in valve_models(ext).values():
        required = [field for field in model.fields if field.is_required]
        if not model.is_model or not required or _fills_itself(ext, model):
            continue
        built = [
            c
            for c in ext.index.calls(model.role)
            if ext.index.scope_of(c) in at_load(ext) and not (c.args or c.keywords)
        ]
        if built and "save" in failure(ext, built[0]):
            effect = f"{model.role}() raises on line {built[0].lineno} and the save fails"
        elif model.role == "Valves":
            effect = "every chat fails until it is set"
        else:
            effect = "the valves cannot be built for a user who has not set it"
        message = f"{model.role} has no default for {listed(field.name for field in required)}, so {effect}"
        yield OldHit(required[0].node.target, f"{message}; give it one")


def _fills_itself(ext: Extension, model: ValveModel) -> bool:
    methods = ext.old_values.methods(model.cls)
    return any(
        m.name == "__init__" or {"model_validator", "root_validator"} & {*m.decorator_names} for m in methods
    )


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
        name = quoted(field.name)
        alias = field.call and text_of(
            keyword(field.call, "alias") or keyword(field.call, "validation_alias")
        )
        if (
            alias
            and alias != field.name
            and "by_name" not in model.configuration
            and "by_field_name" not in model.configuration
        ):
            yield OldHit(
                field.node.target,
                f"{name} is stored under its name but read by its alias, so a saved value is lost; "
                "remove the alias",
            )
        elif any(
            choice.head in ("pydantic.SecretStr", "pydantic.types.SecretStr")
            for choice in _type(ext, field).choices
        ):
            if not ext.index.mentions("field_serializer"):
                message = f"{name} is a SecretStr, which cannot be stored, so a saved value is lost"
                yield OldHit(field.node.target, f"{message}; use str with the password input")
    for model in valve_models(ext).values():
        for name, field in (
            models.annotated_names(ext.old_values, model.cls).items() if model.is_model else ()
        ):
            value = field.node.value
            if field.call and name.startswith("_"):
                yield OldHit(
                    field.node.target,
                    f"pydantic takes no field named {quoted(name)}, so the save fails; drop the _",
                )
            elif name.startswith("_") and isinstance(value, ast.Constant) and not ext.index.stores(name):
                yield OldHit(
                    field.node.target,
                    f"{quoted(name)} starts with _, so it is missing from the form and cannot be set; "
                    "drop the _",
                )


@rule("OWU612", ERROR)
def malformed_valve(ext: Extension) -> Hits:
    '''A valve has no usable annotation, or a stray comma after its default.

    Pydantic refuses a field without a type, and cannot build a model whose annotation uses an undefined
    name. A trailing comma makes the default a tuple.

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
    for model in valve_models(ext).values():
        for statement in (
            model.cls.all(ast.Assign) if model.is_model and "ignored_types" not in model.configuration else ()
        ):
            name, value = last_name(statement.targets[0]), statement.value
            is_data = isinstance(
                ext.old_values.of(value), ast.Constant | ast.List | ast.Dict | ast.Tuple | ast.JoinedStr
            )
            is_data = is_data or ext.old_values.path(value).startswith(("pydantic.Field()", "os."))
            if is_data and name != "model_config" and not name.startswith("_") and name not in model.names:
                yield OldHit(
                    statement.targets[0],
                    f"the valve {quoted(name)} has no annotation, so the save fails; add its type",
                )
    reasons = set()
    for model, field in valve_fields(ext):
        # Where annotations are not postponed, this is OWU012.
        reason = is_postponed(ext) and unresolvable(ext, field.node.annotation, field.owner)
        if reason and reason not in reasons:
            reasons.add(reason)
            yield OldHit(
                field.node.annotation,
                f"{reason}, so {model.role} cannot be built; correct the annotation or import the name",
            )
        functions = [part.head for part in _type(ext, field).parts() if part.head in BUILTIN_FUNCTIONS]
        if functions and "arbitrary_types_allowed" not in model.configuration:
            message = (
                f"{quoted(str(functions[0]).removeprefix('builtins.'))} is a built-in function, not a type"
            )
            yield OldHit(field.node.annotation, f"{message}, so the save fails; name a type such as str")
        default = field.node.value
        if (
            isinstance(default, ast.Tuple)
            and len(default.elts) == 1
            and ext.source.segment(default).endswith(",")
        ):
            if models.field_call(ext.old_values, default.elts[0]) or _type(ext, field).head in (
                "str",
                "int",
                "float",
                "bool",
            ):
                yield OldHit(
                    field.node.target,
                    f"the comma at the end makes the default of {quoted(field.name)} a tuple; remove it",
                )


@rule("OWU613", ERROR)
def valves_not_a_model(ext: Extension) -> Hits:
    '''`Valves` or `UserValves` is not a pydantic model.

    The server asks it for a schema, so the settings form answers with an error.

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
        is_plain = all(last_name(decorator) == "dataclass" for decorator in model.cls.node.decorator_list)
        if (
            is_plain
            and not ext.old_values.foreign_bases(model.cls)
            and not ext.old_values.class_member(model.cls, "schema")
        ):
            message = (
                f"{model.role} is not a pydantic model, so its form answers HTTP 500 and nothing can be set"
            )
            yield OldHit(model.cls.node, f"{message}; derive it from BaseModel")


@rule("OWU614", ERROR)
def broken_valve_input(ext: Extension) -> Hits:
    '''A valve's `input` settings leave the form without a usable control.

    The types are `password`, `select`, `multiselect`, `color` and `map`. On a `str` field, any other type,
    or a select with no `options`, shows no input at all. Text in `options` must name a sync class method or
    static method; otherwise the drop-down lists the letters of that text.

    Example:
        from pydantic import BaseModel, Field

        class Tools:
            class Valves(BaseModel):
    -           zone: str = Field("UTC", json_schema_extra={"input": {"type": "select"}})
    +           zone: str = Field("UTC", json_schema_extra={"input": {"type": "select", "options": ["UTC"]}})

            def __init__(self):
                self.valves = self.Valves()

            async def now(self) -> str:
                """Tell the time."""
                return f"noon in {self.valves.zone}"
    '''
    for model, field in valve_fields(ext) if ext.server >= versions.VALVE_INPUTS else ():
        settings = input_settings(ext, field)
        if not settings or not field.call or "enum" in words_in(field.call):
            continue
        kind = text_of(literals.display(ext.old_values, settings["type"])) if "type" in settings else ""
        is_text, name = _type(ext, field).head == "str", quoted(field.name)
        known = [known for known in _INPUTS if known != "multiselect" or ext.server >= versions.MULTISELECT]
        method = text_of(settings.get("options"))
        if is_text and kind is not None and kind not in known:
            yield OldHit(
                field.node.target,
                f"the form has no input of type {quoted(kind)}, so {name} gets none; "
                f"use one of {', '.join(known)}",
            )
        elif is_text and kind in ("select", "multiselect") and "options" not in settings:
            yield OldHit(
                field.node.target, f"a {kind} with no options shows no input for {name}; add 'options'"
            )
        elif method and (is_text or kind == "multiselect") and (fault := _options_fault(ext, model, method)):
            message = (
                f"the options method {quoted(method)} {fault}, "
                f"so the drop-down of {name} lists the letters of its name"
            )
            yield OldHit(settings["options"], f"{message}; make it a sync classmethod of {model.role}")


def _options_fault(ext: Extension, model: ValveModel, name: str) -> str | None:
    if not ext.old_values.class_member(model.cls, name):
        return "does not exist"
    method = ext.old_values.member(model.cls, name)
    if not isinstance(method, Function) or method.is_wrapped:
        return None
    if method.is_async:
        return "is async"
    is_instance_method = not method.node.decorator_list and [p.name for p in method.parameters[:1]] == [
        "self"
    ]
    return "needs an instance" if is_instance_method else None


@rule("OWU615", WARNING)
def unmasked_secret(ext: Extension) -> Hits:
    '''The form shows a key, token or password in clear.

    From 0.8.0 a plain `str` field can ask for the password input. On `str | None` the request is ignored. A
    secret is known by its name. Reported once for each class.

    Fix: adds the password input. Safe. No fix for an optional field.

    Example:
        from pydantic import BaseModel, Field

        class Tools:
            class Valves(BaseModel):
    -           api_key: str = Field(default="")
    +           api_key: str = Field(default="", json_schema_extra={"input": {"type": "password"}})

            def __init__(self):
                self.valves = self.Valves()

            async def ready(self) -> bool:
                """Say whether the service is set up."""
                return bool(self.valves.api_key)
    '''
    shown: dict[str, list[ModelField]] = {}
    for model, field in valve_fields(ext) if ext.server >= versions.VALVE_INPUTS else ():
        if _is_shown_secret(ext, field):
            shown.setdefault(model.role, []).append(field)
    for fields in shown.values():
        plain = [field for field in fields if _type(ext, field).head == "str"]
        remedy = (
            f"add {plans.PASSWORD} to its Field"
            if plain
            else "the password input works only on a plain str, so drop the Optional"
        )
        message = f"the settings form shows {listed(field.name for field in fields)} in clear; {remedy}"
        yield OldHit(fields[0].node.target, message, plans.mask_secrets(ext, plain))


def _is_shown_secret(ext: Extension, field: ModelField) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", field.name).lower()
    is_secret = bool(_SECRET.search(name)) and not _NOT_SECRET.search(name)
    settings = input_settings(ext, field)
    if settings is None or not (is_secret or settings):
        return False
    kind = _type(ext, field)
    if [choice.head for choice in kind.choices] != ["str"] or kind.metadata:
        return False
    asks_for_mask = text_of(settings.get("type")) == "password"
    return (is_secret or asks_for_mask) if kind.is_optional else not settings

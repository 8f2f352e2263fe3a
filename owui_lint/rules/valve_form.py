"""OWU614 and OWU615: what the settings form shows for a valve."""

import ast
from collections import defaultdict

from ..extension.base import Extension
from ..extension.settings import secrets
from ..extension.settings.models import ModelField
from ..extension.settings.valve_inputs import Input, Unreadable, has_choices, input_of
from ..extension.settings.valves import ValveModel, field_type, valve_fields
from ..findings import Hit, Outcome
from ..plans import valves as plans
from ..python.scopes import Function
from ..server import valve_form, versions
from .base import ERROR, WARNING, Hits, listed, quoted, rule


@rule("OWU614", ERROR)
def broken_valve_input(ext: Extension) -> Hits:
    '''A valve's `input` settings leave the form without a usable control.

    The types are `color` and `map` from 0.6.16, `password` and `select` from 0.8.0, and `multiselect` from
    0.11.0. On a `str` field, any other type, or a select with no `options`, shows no input at all. Text in
    `options` must name a sync class method or static method; otherwise the drop-down lists the letters of
    that text. Before 0.6.16 the form ignores `input`, and shows a plain box.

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
    if ext.server < valve_form.INPUTS_READ:
        return
    for model, field in valve_fields(ext):
        try:
            asked = input_of(ext, field)
            if not asked or has_choices(ext, field):
                continue
        except Unreadable:
            continue
        is_text = field_type(ext, field).head == "str"
        if is_text and (hit := _no_control(ext, field, asked)):
            yield hit
        elif asked.options and (is_text or asked.type == "multiselect"):
            yield from _letters_as_options(ext, model, field, asked.options)


def _no_control(ext: Extension, field: ModelField, asked: Input) -> Hit | None:
    known = valve_form.input_types(ext.server)
    if asked.type in known:
        if asked.options or asked.type not in valve_form.NEED_OPTIONS:
            return None
        problem, remedy = f"this {asked.type} has no options", 'add "options": ["a", "b"] to its input'
    elif asked.type in valve_form.INPUT_SINCE:
        first = versions.show(valve_form.INPUT_SINCE[asked.type])
        problem = f"the form has no {asked.type} input before {first}"
        remedy = f"remove the input, or use the file on {first} or later"
    else:
        problem, remedy = (
            f"the form has no input of type {quoted(asked.type)}",
            f"use one of {', '.join(known)}",
        )
    effect = f"it shows no control for {quoted(field.name)}"
    return Hit(field.node.target, problem, Outcome.NOT_SHOWN, remedy, effect=effect)


def _letters_as_options(ext: Extension, model: ValveModel, field: ModelField, options: ast.expr) -> Hits:
    name = ext.values.of(options).text
    if name and (fault := _options_fault(ext, model, name)):
        yield Hit(
            options,
            f"the options method {quoted(name)} {fault}",
            Outcome.NOT_SHOWN,
            f"make it a sync @classmethod of {model.role}",
            effect=f"the drop-down of {quoted(field.name)} lists the letters of its name",
        )


def _options_fault(ext: Extension, model: ValveModel, name: str) -> str | None:
    if not ext.classes.member(model.cls, name):
        return "does not exist"
    method = ext.classes.defined(model.cls, name)
    if not isinstance(method, Function) or method.is_wrapped:
        return None
    if method.is_async:
        return "is async"
    takes_self = bool(method.parameters) and method.parameters[0].name == "self"
    return "needs an instance" if takes_self and not method.node.decorator_list else None


@rule("OWU615", WARNING)
def unmasked_secret(ext: Extension) -> Hits:
    '''The form shows a key, token or password in clear.

    From 0.8.0 a plain `str` field can ask for the password input. On `str | None` the request is ignored. A
    secret is known by its name. Reported once for each class. A key that the file shows to have several
    lines is left alone, as the password input holds only one.

    Fix: adds the password input. Safe if the field has a `Field(...)`, or a default that is plain text or an
    environment variable and that no other line of the class reads. Unsafe for a private key or a list of
    keys, which may have several lines. Unsafe too if the header admits a release before 0.8.0, whose form
    would show no control; the header is then raised. No fix for an optional field.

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
    if ext.server < versions.VALVE_INPUTS:
        return
    shown = defaultdict(list)
    for model, field in valve_fields(ext):
        if secrets.is_shown_secret(ext, field):
            shown[model.role].append(field)
    for role, fields in shown.items():
        problem = f"the settings form shows {listed(field.name for field in fields)} in clear"
        fix = plans.mask_secrets(ext, [field for field in fields if not field_type(ext, field).is_optional])
        for field in fields:
            remedy = _masking_remedy(ext, field)
            yield Hit(field.node.target, problem, Outcome.DATA_LEAKS, remedy, fix, effect="", once_for=role)


def _masking_remedy(ext: Extension, field: ModelField) -> str:
    argument = "=".join(plans.PASSWORD)
    if field_type(ext, field).is_optional:
        return f'only a plain str can be masked: write {field.name}: str = Field(default="", {argument})'
    if field.call:
        return f"add {argument} to its Field"
    # The default may be the secret itself, and is kept out of the message.
    remedy = f"write Field(default=ITS_VALUE, {argument})" if field.default else f"write Field({argument})"
    if field.name in field.owner.reads:
        return f"keep its default in a constant for the lines below, and {remedy}"
    return remedy

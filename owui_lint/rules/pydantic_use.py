"""OWU618 and OWU619: code that the server's pydantic refuses."""

import ast
from collections.abc import Iterator

from ..extension.base import Extension
from ..extension.reach import in_use, may_run
from ..extension.settings import models
from ..findings import Hit
from ..plans import models as plans
from ..python.scopes import Class, Function, is_none, keyword, text_of, unpacks
from ..python.source import Span
from ..server import pydantic_limits as limits
from .base import ERROR, Hits, outcome_of_error, quoted, rule


def _refusal(ext: Extension, node: ast.AST, problem: str, remedy: str) -> Hit:
    return Hit(node, problem, outcome_of_error(ext, node), remedy)


def _is_expected(ext: Extension, node: ast.AST | Span) -> bool:
    """Code that serves both pydantics tries one way, or asks first."""
    if isinstance(node, Span) or not may_run(ext, node):
        return True
    scope = ext.index.scope_of(node)
    if scope not in in_use(ext):
        return not (ext.guards.is_unconditional(node) and ext.guards.is_unconditional(scope.node))
    return ext.guards.expects(node, "TypeError", "ImportError")


@rule("OWU618", ERROR)
def pydantic_1(ext: Extension) -> Hits:
    '''The code is written for pydantic 1, and pydantic 2 refuses it.

    Every release of the server has pydantic 2. It refuses `regex=`, `const=` and `unique_items=`, a bare
    `@root_validator`, a validator's `field` and `config` parameters, `__root__`, `BaseSettings`, a pattern
    that looks ahead or behind, and `.json(indent=...)`. What it only deprecates, such as `@validator` and
    `.dict()`, is not reported.

    Fix: renames `regex=` to `pattern=`. Safe if the pattern is written out and starts with `^`; otherwise
    unsafe, as it may now match in the middle of a value. No fix for a pattern that pydantic 2 refuses.

    Example:
        from pydantic import BaseModel, Field

        class Tools:
            class Valves(BaseModel):
    -           zone: str = Field("UTC", regex="^[A-Z]+$")
    +           zone: str = Field("UTC", pattern="^[A-Z]+$")

            def __init__(self):
                self.valves = self.Valves()

            async def now(self) -> str:
                """Tell the time."""
                return f"noon in {self.valves.zone}"
    '''
    if "pydantic" not in ext.packages:
        return
    for find in (_removed_arguments, _refused_patterns, _removed_names, _old_validators, _old_models):
        yield from (hit for hit in find(ext) if not _is_expected(ext, hit.where))


def _removed_arguments(ext: Extension) -> Hits:
    for name, removed in limits.REMOVED_ARGUMENTS.items():
        for call in models.pydantic_calls(ext, name):
            for given in call.keywords:
                if given.arg not in removed or is_none(given.value):
                    continue
                problem = f"pydantic 2's {name}() takes no {given.arg}="
                instead = removed[given.arg]
                remedy = "remove it" if instead == "nothing" else f"use {instead} instead"
                fix = plans.rename_regex(ext, call, given) if given.arg == "regex" else None
                yield _refusal(ext, given, problem, remedy)._replace(fix=fix)


def _refused_patterns(ext: Extension) -> Hits:
    for call in models.pydantic_calls(ext, "Field"):
        given = next((given for given in call.keywords if given.arg == "pattern"), None)
        owner = ext.index.scope_of(call)
        if not given or not isinstance(owner, Class) or not models.is_model(ext, owner):
            continue
        if limits.is_refused_pattern(text_of(given.value) or ""):
            if not models.settings(ext, owner).may_set("regex_engine"):
                problem = "pydantic 2's patterns have no look-around or back-reference"
                yield _refusal(ext, given, problem, 'add model_config = {"regex_engine": "python-re"}')


def _removed_names(ext: Extension) -> Hits:
    for name, instead in limits.REMOVED_NAMES.items():
        imports = [imported.alias for imported in ext.imports if imported.path == f"pydantic.{name}"]
        uses = [node for node in ext.index.attributes.get(name, ()) if models.pydantic_name(ext, node)]
        for node in (*imports, *uses):
            yield _refusal(ext, node, f"pydantic 2 has no {name}", f"use {instead} instead")


def _old_validators(ext: Extension) -> Hits:
    for method, decorator, name in _decorated(ext):
        if name == "root_validator" and not _has_root_mode(decorator):
            problem = "pydantic 2 refuses @root_validator without pre=True or skip_on_failure=True"
            yield _refusal(ext, decorator, problem, "write @root_validator(skip_on_failure=True)")
        elif name == "validator":
            for parameter in method.call_parameters[1:]:
                if parameter.name in limits.REMOVED_VALIDATOR_PARAMETERS:
                    problem = f"pydantic 2 passes no {quoted(parameter.name)} to a validator"
                    yield _refusal(ext, decorator, problem, "use @field_validator, which passes info")


def _has_root_mode(decorator: ast.expr) -> bool:
    if not isinstance(decorator, ast.Call):
        return False
    modes = filter(None, (keyword(decorator, "pre"), keyword(decorator, "skip_on_failure")))
    return unpacks(decorator) or any(not isinstance(mode, ast.Constant) or mode.value for mode in modes)


def _old_models(ext: Extension) -> Hits:
    for cls in ext.index.classes:
        names = cls.bindings
        if "__root__" in names and models.is_model(ext, cls):
            problem = "pydantic 2 refuses a field named __root__"
            yield _refusal(ext, names["__root__"][0], problem, "derive the class from RootModel")
        if "Config" in names and "model_config" in names and models.is_model(ext, cls):
            problem = "pydantic 2 refuses Config beside model_config"
            yield _refusal(ext, names["Config"][0], problem, "move its settings into model_config")
    for call in ext.index.calls("json"):
        given = next((given for given in call.keywords if given.arg in limits.DUMPS_ARGUMENTS), None)
        if given and isinstance(call.func, ast.Attribute) and models.holds_model(ext, call.func.value):
            problem = f"pydantic 2's .json() takes no {given.arg}="
            yield _refusal(ext, given, problem, f"write json.dumps(x.model_dump(), {given.arg}=...)")


@rule("OWU619", ERROR)
def refused_model(ext: Extension) -> Hits:
    '''Pydantic refuses a field or a validator as it is written.

    A `Field` takes one positional argument, and either a default or a factory. A field validator is a class
    method that names fields of its model, and `@model_validator` needs a `mode`.

    Example:
        from pydantic import BaseModel, field_validator

        class Tools:
            class Valves(BaseModel):
                zone: str = "UTC"

    -           @field_validator("time_zone")
    +           @field_validator("zone")
                def upper(cls, value):
                    return value.upper()

            def __init__(self):
                self.valves = self.Valves()

            async def now(self) -> str:
                """Tell the time."""
                return f"noon in {self.valves.zone}"
    '''
    if "pydantic" not in ext.packages:
        return
    for find in (_refused_fields, _refused_validators):
        yield from (hit for hit in find(ext) if not _is_expected(ext, hit.where))


def _refused_fields(ext: Extension) -> Hits:
    for call in models.pydantic_calls(ext, "Field"):
        factory = keyword(call, "default_factory")
        if unpacks(call):
            continue
        if len(call.args) > 1 or (call.args and keyword(call, "default")):
            problem = "Field() takes one default, and all else by name"
            yield _refusal(ext, call.func, problem, 'write Field(default=..., description="...")')
        elif factory and not is_none(factory) and models.field_default(call):
            problem = "this Field has both a default and a default_factory"
            yield _refusal(ext, call.func, problem, "remove the default")


def _refused_validators(ext: Extension) -> Hits:
    for method, decorator, name in _decorated(ext):
        call = decorator if isinstance(decorator, ast.Call) else None
        if name == "model_validator" and not (call and call.keywords):
            yield _refusal(ext, decorator, "@model_validator has no mode", 'add (mode="after")')
        elif name not in limits.FIELD_VALIDATORS:
            continue
        elif not call or not call.args:
            yield _refusal(ext, decorator, f"@{name} names no field", f'write @{name}("name")')
        elif _takes_self(method):
            problem = f"pydantic refuses @{name} on a method that takes self"
            yield _refusal(ext, decorator, problem, "rename self to cls")
        elif unknown := _unknown_field(ext, method, call):
            problem = f"@{name} names {quoted(unknown)}, which is not a field of its model"
            yield _refusal(ext, decorator, problem, "name a field that exists, or remove the validator")


def _takes_self(method: Function) -> bool:
    is_plain = len(method.node.decorator_list) == 1
    return is_plain and bool(method.parameters) and method.parameters[0].name == "self"


def _unknown_field(ext: Extension, method: Function, call: ast.Call) -> str | None:
    owner = method.parent
    if not isinstance(owner, Class) or not models.is_model(ext, owner) or keyword(call, "check_fields"):
        return None
    known = {"*", *models.annotated_names(ext, owner), *owner.bindings}
    return next((name for name in map(text_of, call.args) if name and name not in known), None)


def _decorated(ext: Extension) -> Iterator[tuple[Function, ast.expr, str]]:
    """Each use of one of pydantic's decorators, with its name."""
    for function in ext.index.functions:
        for decorator in function.node.decorator_list:
            callee = decorator.func if isinstance(decorator, ast.Call) else decorator
            if name := models.pydantic_name(ext, callee):
                yield function, decorator, name

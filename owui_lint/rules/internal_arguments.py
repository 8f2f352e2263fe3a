"""OWU8xx: the arguments of the server's own functions and models, judged for the target release."""

import ast

from ..extension.base import Extension
from ..extension.server_use.internals import ServerCall, calls_of
from ..extension.server_use.release_guards import is_relied_on, is_sure_attempt
from ..extension.server_use.server_arguments import (
    USER_MODEL,
    Form,
    binding,
    demanded,
    form,
    is_table_row,
    markers_left,
    refused_values,
    wrong_types,
)
from ..findings import Hit, Outcome
from ..plans.server_calls import pass_defaults
from ..python.arguments import Binding
from ..server import api, signatures
from ..server.versions import show
from .base import ERROR, WARNING, Hits, listed, nearest, outcome_of_error, quoted, rule

_LOAD_USER = 'await Users.get_user_by_id(__user__["id"])'


def _raising(ext: Extension, where: ast.AST, call: ServerCall, problem: str, error: str, remedy: str) -> Hit:
    outcome = outcome_of_error(ext, call.call)
    effect = f"the call raises {error}" if outcome is Outcome.RAISES else None
    return Hit(where, problem, outcome, remedy, effect=effect)


def _load_user(ext: Extension) -> str:
    is_async = api.lookup(f"{api.PACKAGE}.models.users.Users.get_user_by_id", ext.server).kind == "async"
    return _LOAD_USER if is_async else _LOAD_USER.removeprefix("await ")


@rule("OWU804", ERROR)
def internal_arguments(ext: Extension) -> Hits:
    '''A call does not fit the signature that the function has in the target release.

    What `*` or `**` may bring is not judged, unless the file writes the dict out.

    Example:
        from open_webui.models.users import Users

        class Tools:
            async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
    -           user = await Users.get_user_by_id(user_id=__user__["id"])
    +           user = await Users.get_user_by_id(__user__["id"])
                return f"Hello {user.name}"
    '''
    for call in calls_of(ext, *api.CALLABLE):
        bound = binding(ext, call, ext.server)
        if bound and not bound.fits and is_sure_attempt(ext, call):
            signature = call.callee.symbol.entry.signature or ""
            problem = f"in {show(ext.server)}, {call.callee.label} {_complaint(bound, signature)}"
            remedy = f"its parameters are {signatures.show(signature)}"
            yield _raising(ext, call.node, call, problem, "TypeError", remedy)


def _complaint(bound: Binding, signature: str) -> str:
    if bound.surplus:
        most = len(signatures.positional_names(signature))
        return f"takes at most {most} positional argument{'s' * (most != 1)}"
    if bound.unknown:
        return f"has no parameter {listed(bound.unknown)}"
    return f"gets {listed(bound.twice)} twice" if bound.twice else f"needs {listed(bound.missing)}"


@rule("OWU807", ERROR)
def internal_argument_type(ext: Extension) -> Hits:
    """A function of the server gets a value that it cannot use, such as the `__user__` dict for a user.

    The server passes `__user__` as a dict, but its own functions read `user.id` and `user.role`. The same
    goes for a dict in place of a form, and for a model in place of a dict. What each function needs is read
    from its code, and from that of the functions which it hands the argument to.

    Example:
    +   from open_webui.models.users import Users
        from open_webui.utils.chat import generate_chat_completion

        class Pipe:
            async def pipe(self, body: dict, __user__: dict, __request__):
    -           user = __user__
    +           user = await Users.get_user_by_id(__user__["id"])
                return await generate_chat_completion(__request__, {**body, "model": "mock"}, user)
    """
    for call in calls_of(ext, *api.CALLABLE):
        for wrong in wrong_types(ext, call):
            if not ext.guards.can_run(call.node) or not is_relied_on(ext, call):
                break
            problem = f"{call.callee.label} gets {wrong.given} for '{wrong.parameter}' and {wrong.need}"
            if "by key" in wrong.need:
                error, remedy = "TypeError", "pass a dict in place of each model, as with .model_dump()"
            elif wrong.parameter == "user":
                error, remedy = "AttributeError", f"pass '{_load_user(ext)}'"
            else:
                signature = signatures.show(call.callee.symbol.entry.signature or "")
                error, remedy = (
                    "AttributeError",
                    f"pass what it declares there; its parameters are {signature}",
                )
            yield _raising(ext, wrong.argument, call, problem, error, remedy)


@rule("OWU808", ERROR)
def route_default_left(ext: Extension) -> Hits:
    '''One of the server's routes is called without an argument that FastAPI would fill in.

    A default such as `Depends(...)` or `Form(None)` becomes a value only in an HTTP request. In a direct
    call the function gets the marker itself. A marker that the function never reads is not reported.

    Fix: passes the value that the marker stands for, if it has one. Unsafe, as other releases may not have
    the parameter.

    Example:
        from io import BytesIO

        from fastapi import UploadFile
        from open_webui.models.users import Users
        from open_webui.routers.files import upload_file_handler as upload

        class Tools:
            async def keep(self, __user__: dict = None, __request__=None) -> str:
                """Keep a note."""
                user = await Users.get_user_by_id(__user__["id"])
                file = UploadFile(BytesIO(b"noon"), filename="note.txt")
    -           kept = await upload(__request__, file, process=False, user=user)
    +           kept = await upload(__request__, file, process=False, user=user, metadata=None)
                return kept.filename
    '''
    for call in calls_of(ext, "def", "async"):
        markers = markers_left(ext, call)
        if not markers or not is_relied_on(ext, call):
            continue
        kinds = " and ".join(dict.fromkeys(f"{marker.name}()" for marker in markers.values()))
        problem = f"{call.callee.label} is called without {listed(markers)}, which only FastAPI fills in"
        values = {"user": _load_user(ext), "db": "<an open session>"}
        passed = ", ".join(
            f"{name}={marker.default or values.get(name, '...')}" for name, marker in markers.items()
        )
        effect = f"it fails on the {kinds} marker that it gets instead"
        yield Hit(
            call.node, problem, Outcome.RAISES, f"pass {passed}", pass_defaults(ext, call, markers), effect
        )


@rule("OWU809", ERROR)
def internal_model_fields(ext: Extension) -> Hits:
    '''One of the server's models or forms is built with the wrong fields.

    pydantic refuses a model that lacks a required field, or has a value of the wrong type. Most of the
    server's models drop an unknown field without a word; that is reported where the name is a slip for
    a field that is not given.

    Example:
        from open_webui.models.files import FileForm

        class Tools:
            async def describe(self) -> str:
                """Describe a file."""
    -           return FileForm(id="1", name="notes.txt", path="/notes.txt").filename
    +           return FileForm(id="1", filename="notes.txt", path="/notes.txt").filename
    '''
    for call in calls_of(ext, "class"):
        built = form(ext, call)
        hit = next(_form_faults(ext, call, built), None) if built else None
        if hit and is_sure_attempt(ext, call) and not ext.guards.expects(call.node, "ValidationError"):
            yield hit


def _form_faults(ext: Extension, call: ServerCall, built: Form) -> Hits:
    model = f"in {show(ext.server)}, {call.callee.label}"
    unknown = [str(keyword.arg) for keyword in built.unknown]
    if call.site.args:
        yield _raising(ext, call.node, call, f"{model} takes keywords only", "TypeError", "name each field")
    if built.missing:
        remedy = f"pass {', '.join(f'{name}=...' for name in built.missing[:4])}"
        remedy += f"; it has no field {listed(unknown)}" if unknown and built.extra != "allow" else ""
        yield _raising(
            ext, call.node, call, f"{model} needs {listed(built.missing)}", "ValidationError", remedy
        )
    if unknown and built.extra == "forbid":
        problem = f"{model} has no field {listed(unknown)}"
        yield _raising(ext, call.node, call, problem, "ValidationError", "leave it out")
    for keyword, given, declared in refused_values(ext, built):
        problem = f"{model} gets {given} for '{keyword.arg}'"
        yield _raising(
            ext, keyword.value, call, problem, "ValidationError", f"pass a value of type {declared}"
        )
    unfilled = built.fields.keys() - {keyword.arg for keyword in built.keywords}
    for name in unknown if built.extra == "ignore" else ():
        if meant := nearest(name, unfilled, 0.85):
            problem = f"{model} has no field {quoted(name)}"
            yield Hit(
                call.node,
                problem,
                Outcome.WRONG_VALUE,
                f"did you mean '{meant}'?",
                effect="the value is dropped",
            )


@rule("OWU810", WARNING)
def table_row_as_user(ext: Extension) -> Hits:
    """An object of the table class `User` is passed where the server expects a `UserModel`.

    It has the same attributes, but the server tests for the class. A pipe that the call reaches then gets
    an empty `__user__`. Building it from `__user__` also fails as soon as the extension has `UserValves`.

    Example:
    -   from open_webui.models.users import User
    +   from open_webui.models.users import Users
        from open_webui.utils.chat import generate_chat_completion

        class Pipe:
            async def pipe(self, body: dict, __user__: dict, __request__):
    -           user = User(**__user__)
    +           user = await Users.get_user_by_id(__user__["id"])
                return await generate_chat_completion(__request__, {**body, "model": "mock"}, user)
    """
    rows = {call.call: call for call in calls_of(ext, "class") if is_table_row(ext, call.call)}
    for call in calls_of(ext, "def", "async") if rows else ():
        arguments = [node for _, node, demands in demanded(ext, call) if USER_MODEL in demands.tested_classes]
        origins = [origin for argument in arguments for origin in ext.origins.of(argument)]
        for row in [rows[origin] for origin in origins if isinstance(origin, ast.Call) and origin in rows]:
            problem = (
                f"{row.callee.label} is the server's table class, but {call.callee.label} needs a UserModel"
            )
            effect = "a pipe that it calls gets an empty __user__"
            yield Hit(
                row.node, problem, Outcome.WRONG_VALUE, f"use '{_load_user(ext)}'", None, effect, row.node
            )

"""OWU012, OWU421, OWU422 and OWU425: names that have no value where they are read."""

import ast

from ..extension.base import Extension
from ..extension.liveness import is_live
from ..extension.loading.undefined_names import (
    fails_the_save,
    is_evaluated_at_once,
    is_meant_as_local,
    meant_import,
    unbound_variables,
    undefined_names,
)
from ..findings import Hit, Outcome
from ..plans.undefined_names import import_name
from ..python.faults.standard_library import namespace
from ..python.faults.standard_misuse import Misuse, misuses
from ..python.faults.unbound import Cause, Unbound, reusing_handlers
from ..python.faults.undefined import skipped_import
from ..python.scopes import Class, Function, Scope
from ..python.source import start_of
from ..server import hooks
from .base import ERROR, Hits, nearest, outcome_of_error, quoted, rule


@rule("OWU012", ERROR)
def undefined_at_load(ext: Extension) -> Hits:
    """Code that runs when the file loads uses a name that is not defined.

    Usually an import is missing. Only the server's log shows the NameError. Under flake8, what pyflakes
    reports as F821 is not reported again.

    Fix: adds an import from the standard library or pydantic. Safe if every use of the name fits that
    import, and the file gives the name no other meaning.

    Example:
    -   from pydantic import BaseModel
    +   from pydantic import BaseModel, Field

        class Filter:
            class Valves(BaseModel):
                priority: int = Field(default=0)

            def __init__(self):
                self.valves = self.Valves()

            async def inlet(self, body: dict) -> dict:
                return body
    """
    for read in undefined_names(ext):
        if fails_the_save(ext, read):
            problem = f"{quoted(read.id)} is not defined when the file loads"
            fix = import_name(ext, read)
            yield Hit(read, problem, Outcome.SAVE_FAILS, _how_to_define(ext, read), fix, once_for=read.id)


@rule("OWU421", ERROR)
def undefined_name(ext: Extension) -> Hits:
    '''Code that runs in a call uses a name that is not defined.

    The file saves, and the line raises NameError when a chat gets to it. Code that nothing leads to is not
    reported. A name that one import or definition mends is reported once for the file. Under flake8, what
    pyflakes reports as F821 is not reported again.

    Fix: adds an import from the standard library or pydantic. Safe on the terms of OWU012, if no handler may
    catch the NameError today. With such a handler it is unsafe, since calls that return now will change.

    Example:
    +   import json

        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return json.dumps({"time": "noon"})
    '''
    at_load = {read.id for read in undefined_names(ext) if fails_the_save(ext, read)}
    for read in undefined_names(ext):
        if read.id in at_load:
            continue
        mended_in = ext.index.scope_of(read) if is_meant_as_local(ext, read.id) else None
        yield Hit(
            read,
            f"{quoted(read.id)} is not defined",
            Outcome.RAISES,
            _how_to_define(ext, read),
            import_name(ext, read),
            effect="this code raises NameError",
            once_for=(read.id, mended_in),
        )


def _how_to_define(ext: Extension, read: ast.Name) -> str:
    name, scope = read.id, ext.index.scope_of(read)
    if path := meant_import(ext, name):
        module = path.rpartition(".")[0]
        return f"add 'from {module} import {name}'" if module else f"add 'import {name}'"
    if skipped := skipped_import(ext.index, name):
        return (
            f"the import on line {skipped.lineno} never runs: move it out of its 'if', or quote a mere type"
        )
    if isinstance(scope, Function):
        if name in hooks.ALL_INJECTED:
            return f"add the parameter '{name}=None', and pass it on if this is a helper"
        cls = scope.parent
        if isinstance(cls, Class) and scope.is_bound and ext.classes.member(cls, name):
            return f"write 'self.{name}'"
    if isinstance(scope, Class) and isinstance(scope.parent, Class) and name in scope.parent.bindings:
        return f"an inner class cannot see it: move this code out into the body of {scope.parent.name}"
    if meant := nearest(name, _visible_names(scope), 0.86):
        return f"write '{meant}' if that is meant, or else import or define it"
    return "import or define it"


def _visible_names(scope: Scope | None) -> set[str]:
    names: set[str] = set()
    while scope:
        if not isinstance(scope, Class):
            names.update(scope.bindings)
        scope = scope.parent
    return names


@rule("OWU422", ERROR)
def unbound_variable(ext: Extension) -> Hits:
    '''A variable is read where it has no value.

    Any assignment or import in a function makes the name local to all of it, and hides the module's. The end
    of `except ... as name` deletes the name. And a handler, a `finally` or the code below them can run before
    the `try` block has got to an assignment: the new error then takes the place of the real one.

    That last case is reported only where something before the assignment may well fail, such as a request.
    An assignment that an `if` may skip is reported only where the test is that of a valve.
    Under flake8, what pyflakes reports as F821 or F823 is not reported again.

    Example:
        import json

        class Tools:
            async def city(self, text: str) -> str:
                """Read the city from an address.

                :param text: The address as JSON.
                """
    +           address = None
                try:
                    address = json.loads(text)
                    return address["city"]
                except Exception:
                    return f"No city in {address}"
    '''
    # A variable is mended once, so it is explained by its first faulty read.
    found = sorted(unbound_variables(ext), key=lambda unbound: start_of(unbound.read), reverse=True)
    firsts = {(unbound.read.id, ext.index.scope_of(unbound.read)): unbound for unbound in found}
    for (name, scope), unbound in firsts.items():
        read = unbound.read
        if isinstance(unbound.node, ast.ExceptHandler) and (
            handlers := reusing_handlers(ext.index, name, scope)
        ):
            yield from _reused_name(ext, read, handlers)
            continue
        problem, remedy = _explain(ext, unbound)
        outcome = outcome_of_error(ext, read)
        error = "UnboundLocalError" if isinstance(scope, Function) else "NameError"
        effect = f"this code raises {error}" if outcome is Outcome.RAISES else None
        yield Hit(read, problem, outcome, remedy, effect=effect)


def _reused_name(ext: Extension, read: ast.Name, handlers: list[ast.ExceptHandler]) -> Hits:
    """It is the handlers that have to change, so they are marked and not the read."""
    for handler in handlers:
        yield Hit(
            ext.source.span(handler.type or handler),
            f"'except ... as {read.id}' deletes the variable {quoted(read.id)} when it ends",
            Outcome.RAISES,
            "give the exception another name in each such handler",
            effect=f"line {read.lineno} can raise UnboundLocalError",
            once_for=(read.id, ext.index.scope_of(read)),
        )


def _explain(ext: Extension, unbound: Unbound) -> tuple[str, str]:
    name, node = unbound.read.id, unbound.node
    line = start_of(node)[0]
    if isinstance(node, ast.ExceptHandler):
        problem = f"'except ... as {name}' on line {line} deletes {quoted(name)} when it ends"
        return problem, "assign the exception to a variable of another name inside the handler"
    if unbound.cause is Cause.DELETED:
        return f"line {line} has deleted {quoted(name)}", "read it before the 'del'"
    if unbound.cause is Cause.INTERRUPTED:
        problem = f"if line {line} raises, {quoted(name)} has no value yet"
        if any(binding in ext.index.scopes for binding in ext.index.bindings(unbound.read)):
            return problem, "define it above the 'try'"
        return problem, f"set '{name} = None' above the 'try', and allow for None here"
    if unbound.cause is Cause.SKIPPED:
        problem = f"where the setting tested on line {line} says no, {quoted(name)} gets no value"
        return problem, "set it above the 'if' too, or move this code under the 'if'"
    scope = ext.index.scope_of(unbound.read)
    outer = ext.index.owner(name, scope.parent)
    if not isinstance(scope, Function) or not (outer or ext.names.implicit(name)):
        return f"{quoted(name)} is read before line {line} sets it", "give it a value before this line"
    problem = (
        f"line {line} makes {quoted(name)} local to {quoted(scope.name)}, and it can be without a value here"
    )
    if isinstance(node, ast.alias):
        return problem, "move that import to the top of the function or of the file"
    if not outer:
        return problem, "rename the local variable"
    keyword = "global" if outer is ext.index.module else "nonlocal"
    return problem, f"declare '{keyword} {name}', or rename the local variable"


@rule("OWU425", ERROR)
def unknown_standard_name(ext: Extension) -> Hits:
    '''A standard module is asked for a name that it does not have, or is called itself.

    Besides misspellings, this is the usual mix-up of the module `datetime` with its class of the same name,
    and of `time` with `time.time`. Code behind a test of the platform or of Python's version is left alone.

    Example:
    -   import datetime
    +   from datetime import datetime

        class Tools:
            async def year(self) -> str:
                """Tell the year."""
                return str(datetime.now().year)
    '''
    for misuse in misuses(ext.program, ext.imports):
        node, owner, name = misuse
        if not is_evaluated_at_once(ext, node) or not is_live(ext, node):
            continue
        known = namespace(owner)
        kind = "module" if known and known.is_module else "class"
        problem = (
            f"the {kind} {owner} has no {quoted(name)}" if name else f"the module {owner} cannot be called"
        )
        yield Hit(node, problem, outcome_of_error(ext, node), _what_was_meant(misuse), once_for=(owner, name))


def _what_was_meant(misuse: Misuse) -> str:
    _, owner, name = misuse
    outer, _, last = owner.rpartition(".")
    known, namesake, around = namespace(owner), namespace(f"{owner}.{owner}"), namespace(outer)
    assert known
    if not name:
        return f"write '{owner}.{last}(...)'" if last in known.direct else "call one of its functions"
    if namesake and not namesake.lacks(name):
        return f"write '{owner}.{owner}.{name}', or import the class with 'from {owner} import {owner}'"
    if around and not known.is_module and not around.lacks(name):
        return f"write '{name}' alone, with 'from {outer} import {name}'"
    meant = nearest(name, known.direct)
    return f"write '{meant}' if that is meant" if meant else "look up its name in Python's documentation"

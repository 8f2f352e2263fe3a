"""OWU423 and OWU424: uses of the file's own classes and functions that are sure to raise."""

from functools import cache, partial

from ..extension.base import Extension
from ..extension.liveness import is_live
from ..extension.settings.model_calls import incomplete_models
from ..extension.settings.valves import misplaced, valve_models
from ..findings import Hit, Outcome
from ..python.calls import Manner
from ..python.faults.absent_members import Absent, absent_members, member_names
from ..python.faults.misfit_calls import MisfitCall, misfit_calls
from ..python.scopes import Class
from ..server import hooks
from .base import ERROR, Hits, listed, nearest, outcome_of_error, quoted, rule


@rule("OWU423", ERROR)
def attribute_never_set(ext: Extension) -> Hits:
    '''Code reads an attribute that nothing gives to one of the file's own classes.

    It is misspelt, or the method or the assignment has been removed, or `__init__` reads it before it sets
    it. Plain classes, dataclasses and pydantic models are checked. One with another base or decorator,
    `__getattr__` or a computed `setattr` is left alone, and so is an attribute that the file asks for with
    `hasattr` or `getattr`.

    Example:
        class Tools:
            def __init__(self):
                self._zone = "UTC"

            async def now(self) -> str:
                """Tell the time."""
    -           return f"noon {self._zones}"
    +           return f"noon {self._zone}"
    '''
    valves = [model.cls for model in valve_models(ext).values()]
    members_of = cache(partial(member_names, ext.program))
    for absent in absent_members(ext.program, ignored=valves):
        read, cls = absent.read, absent.cls
        if _is_fault_of_valves(ext, absent) or not is_live(ext, read):
            continue
        problem, remedy = _explain_absent(ext, absent, members_of(cls))
        outcome = outcome_of_error(ext, read)
        effect = "this code raises AttributeError" if outcome is Outcome.RAISES else None
        where = ext.source.name_span(read)
        yield Hit(where, problem, outcome, remedy, effect=effect, once_for=(cls, read.attr))


def _is_fault_of_valves(ext: Extension, absent: Absent) -> bool:
    """The rules on valves say more about a class of them that is misplaced, or never built."""
    name = absent.read.attr
    if absent.cls is not ext.cls or absent.later_store:
        return False
    if name == "valves":
        return ext.has("Valves") or misplaced(ext, "Valves") is not None
    return name in ("Valves", "UserValves") and misplaced(ext, name) is not None


def _explain_absent(ext: Extension, absent: Absent, members: set[str]) -> tuple[str, str]:
    name = absent.read.attr
    if absent.later_store:
        problem = f"{quoted(name)} is read before line {absent.later_store.lineno} sets it"
        return problem, "move that assignment above this line"
    problem = f"nothing gives {absent.cls.name} the attribute {quoted(name)}"
    if name in hooks.ALL_INJECTED:
        return problem, f"the server passes it only as an argument: take '{name}' as a parameter"
    if name == "user_valves" and absent.cls is ext.cls:
        return problem, """take the parameter '__user__', and read '__user__["valves"]'"""
    remedy = "define it in the class" if ext.index.call_of(absent.read) else f"set 'self.{name}' in __init__"
    meant = nearest(name, members - {name}, 0.8)
    return problem, f"write '{meant}' if that is meant, or else {remedy}" if meant else remedy


@rule("OWU424", ERROR)
def wrong_arguments(ext: Extension) -> Hits:
    '''A call does not fit the file's own function or class.

    An argument is missing, one too many, given twice or has a name that the function does not take. The
    call raises TypeError. So does `User(**__user__)` if the class lacks one of the server's keys, to which
    releases add. Calls through `asyncio.to_thread` and `functools.partial` count too, and a function with a
    decorator that may change its parameters does not. A pydantic model that is built without a required
    field raises ValidationError, and is reported too.

    Example:
        class Tools:
            async def now(self) -> str:
                """Tell the time."""
    -           return self._stamp("noon")
    +           return self._stamp("noon", "UTC")

            def _stamp(self, time: str, zone: str) -> str:
                return f"{time} {zone}"
    '''
    yield from _incomplete_models(ext)
    for misfit in misfit_calls(ext.program):
        call = misfit.site.call
        # OWU504 reports an injected argument that is not passed on.
        is_injected = not hooks.ALL_INJECTED.isdisjoint(misfit.binding.missing)
        if (is_injected and misfit.site.manner is Manner.DIRECT) or not is_live(ext, call):
            continue
        problem, remedy = _explain_misfit(ext, misfit)
        outcome = outcome_of_error(ext, call)
        effect = "the call raises TypeError" if outcome is Outcome.RAISES else None
        yield Hit(call.func, problem, outcome, remedy, effect=effect)


def _incomplete_models(ext: Extension) -> Hits:
    for call, model, missing in incomplete_models(ext):
        if is_live(ext, call):
            problem = f"the model {quoted(model.name)} is built without the keyword {listed(missing)}"
            remedy = f"pass '{missing[0]}=...', or give the field a default, which even an Optional one needs"
            outcome = outcome_of_error(ext, call)
            effect = "pydantic refuses the call" if outcome is Outcome.RAISES else None
            yield Hit(call.func, problem, outcome, remedy, effect=effect)


def _explain_misfit(ext: Extension, misfit: MisfitCall) -> tuple[str, str]:
    binding, callee = misfit.binding, misfit.callee
    is_constructor = callee.name == "__init__" and isinstance(callee.parent, Class)
    name = quoted(callee.parent.name if is_constructor and callee.parent else callee.name or "lambda")
    takes = f"it takes {listed(misfit.parameters)}" if misfit.parameters else "it takes no arguments"
    if misfit.lacks_self:
        return f"the method {name} has no 'self' parameter", "add it, or mark the method '@staticmethod'"
    if misfit.spread:
        spread = ext.source.segment(misfit.spread)
        problem = f"{quoted(spread)} also has {listed(binding.unknown)}, for which {name} has no parameter"
        key = next(iter(binding.given), "name")
        return problem, f'pass only what it takes, as in {key}={spread}["{key}"]'
    if binding.unknown:
        meant = nearest(binding.unknown[0], misfit.parameters)
        remedy = f"write '{meant}='" if meant else f"remove the argument: {takes}"
        return f"{name} has no parameter {listed(binding.unknown)}", remedy
    if binding.twice:
        return f"{name} is given {listed(binding.twice)} by position and by name", f"pass it once: {takes}"
    if binding.missing:
        return (
            f"{name} is called without {listed(binding.missing)}",
            "pass what is missing, or give it a default",
        )
    return f"{name} is given too many arguments by position", f"remove those that are left over: {takes}"

"""Calls whose arguments do not fit the file's own function or class."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..arguments import Binding, bind
from ..calls import Manner, Site
from ..evaluation.objects import OwnClass, OwnFunction
from ..index import Index
from ..program import Program
from ..scopes import Class, Function, Parameter, Routine, Scope, last_name
from ..source import start_of, words_in

_FEW = 8  # With more functions of one name, it costs less to find out which is meant.
_KEEP_PARAMETERS = (
    *("builtins.staticmethod", "builtins.classmethod", "functools.cache", "functools.lru_cache"),
    *("contextlib.contextmanager", "contextlib.asynccontextmanager", "typing.override", "tenacity.retry"),
)
_SPECIAL_FIELD = r"\b(?:ClassVar|KW_ONLY|init|kw_only)\b"


class MisfitCall(NamedTuple):
    site: Site
    callee: Scope
    parameters: list[str]
    binding: Binding
    lacks_self: bool = False
    spread: ast.expr | None = None  # the dict after `**`, if its keys are what does not fit


def misfit_calls(program: Program) -> Iterator[MisfitCall]:
    for call in _doubtful_calls(program):
        sites = program.calls.targets(call)
        handed_on = [site for site in sites if site.manner is Manner.THREAD]
        misfits = [_misfit(program, site) for site in handed_on or sites]
        found = [misfit for misfit in misfits if misfit]
        if found and len(found) == len(misfits) and not _is_probing(program, call):
            yield min(found, key=lambda misfit: start_of(misfit.callee.node))


def _is_probing(program: Program, call: ast.Call) -> bool:
    """Whether it is one of the signatures that `try` and `except TypeError` go through."""
    handlers = [node for _, node in program.index.ancestors(call) if isinstance(node, ast.ExceptHandler)]
    is_second_try = any(handler.type and "TypeError" in words_in(handler.type) for handler in handlers)
    return is_second_try or program.guards.expects(call, "TypeError")


def _doubtful_calls(program: Program) -> set[ast.Call]:
    """Most calls fit every function of their name, and then it does not matter which one is meant."""
    index = program.index
    found: set[ast.Call] = set()
    for name, namesakes in index.definitions.items():
        if name.startswith("__") and name != "__init__":
            continue
        for mention in index.mentions(name):
            call = index.call_of(mention)
            if not call:
                found.update(_indirect_calls(index, mention))
            elif len(namesakes) > _FEW or not all(_plainly_fits(program, call, scope) for scope in namesakes):
                found.add(call)
    return found


def _indirect_calls(index: Index, function: ast.AST) -> Iterator[ast.Call]:
    """The calls that may run a function under another name, through `partial`, or in a thread."""
    parent = index.parents[function]
    if isinstance(parent, ast.keyword):
        parent = index.parents[parent]
    if isinstance(parent, ast.Call):
        yield parent
        if last_name(parent) == "partial" and parent.func is not function:
            yield from _indirect_calls(index, parent)
    elif isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr) and parent.value is function:
        aliases = parent.targets if isinstance(parent, ast.Assign) else [parent.target]
        yield from index.calls(*map(last_name, aliases))


def _plainly_fits(program: Program, call: ast.Call, scope: Scope) -> bool:
    if any(given.arg is None for given in call.keywords):
        return False
    if isinstance(scope, Class):
        parameters = _constructor(program, scope)
        return parameters is None or bind(parameters, call.args, call.keywords).fits
    assert isinstance(scope, Function)
    # `Class.method(...)` is not given an instance, and a method without `self` is given one too many.
    is_through_class = getattr(getattr(call.func, "value", None), "id", "") in program.index.definitions
    if scope.is_bound and (is_through_class or not scope.parameters):
        return False
    parameters = scope.call_parameters
    if not call.keywords and len(call.args) == len(parameters) and not scope.node.args.kwonlyargs:
        return not scope.node.args.kwarg
    return bind(parameters, call.args, call.keywords).fits


def _misfit(program: Program, site: Site) -> MisfitCall | None:
    function = site.function
    if isinstance(site.callee, OwnClass):
        callee: Scope = site.callee.cls
        parameters = _constructor(program, site.callee.cls)
    elif function and _takes_arguments_as_written(program, function):
        callee, parameters = function, list(site.parameters)
    else:
        return None
    if parameters is None or site.manner is Manner.CALLBACK:
        return None
    binding = bind(parameters, site.args, site.keywords)
    names = [parameter.name for parameter in parameters]
    if function and isinstance(site.callee, OwnFunction) and site.callee.is_bound:
        if _lacks_self(function, site, binding):
            return MisfitCall(site, callee, names, binding, lacks_self=True)
    if not binding.fits:
        return MisfitCall(site, callee, names, binding)
    for spread in (given.value for given in site.keywords if given.arg is None):
        keys = program.values.of(spread).only.sure_keys(program)
        binding = bind(parameters, (), [ast.keyword(key, spread) for key in keys])
        if binding.unknown:
            return MisfitCall(site, callee, names, binding._replace(missing=[]), spread=spread)
    return None


def _lacks_self(method: Routine, site: Site, binding: Binding) -> bool:
    """Whether it is the instance, as the first argument, that makes a call of a method fail."""
    if not method.parameters:
        return True
    if binding.fits or method.parameters[0].name in ("self", "cls"):
        return False
    return bind(method.parameters, site.args, site.keywords).fits


def _takes_arguments_as_written(program: Program, function: Routine) -> bool:
    cls = function.parent
    if function.name == "__new__":
        return False  # It is a static method without saying so.
    if function.name == "__init__" and isinstance(cls, Class):
        made = [cls, *program.classes.subclasses(cls)]
        if any(one.node.decorator_list or one.node.keywords for one in made):
            return False
    decorators = [getattr(node, "func", node) for node in getattr(function.node, "decorator_list", ())]
    return all(program.names.path(decorator) in _KEEP_PARAMETERS for decorator in decorators)


def _constructor(program: Program, cls: Class) -> list[Parameter] | None:
    """The parameters of a class, if they are known."""
    init = program.classes.defined(cls, "__init__")
    if isinstance(init, Function):
        return init.call_parameters if init.parameters else []
    if program.classes.member(cls, "__init__"):
        return None
    return [] if program.classes.is_plain(cls) else _dataclass_fields(program, cls)


def _dataclass_fields(program: Program, cls: Class) -> list[Parameter] | None:
    """Only for the plain form: no bases, no options, and annotations that all make a field."""
    decorators = [program.names.path(node) for node in cls.node.decorator_list]
    if decorators != ["dataclasses.dataclass"] or cls.node.bases or cls.node.keywords:
        return None
    fields = []
    for field in sorted(cls.all(ast.AnnAssign), key=start_of):
        words = {*words_in(field.annotation), *(words_in(field.value) if field.value else ())}
        if not isinstance(field.target, ast.Name) or any(re.search(_SPECIAL_FIELD, word) for word in words):
            return None
        is_described = isinstance(field.value, ast.Call) and last_name(field.value) == "field"
        has_default = not is_described or not words.isdisjoint(("default", "default_factory"))
        name = field.target.id
        fields.append(Parameter(name, ast.arg(name), field.value if has_default else None, "plain"))
    return fields

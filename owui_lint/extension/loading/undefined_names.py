"""The names that raise NameError or UnboundLocalError on the server."""

import ast
from collections import defaultdict
from itertools import chain

from ...python.evaluation.objects import Instance
from ...python.faults.likely_imports import standard_import
from ...python.faults.unbound import Unbound, unbound_reads
from ...python.faults.undefined import annotation_holder, undefined_reads
from ...python.order.guards import Guard, parts_of
from ...python.reach import spread
from ...python.scopes import Class, Function, last_name
from ...server import hooks
from ..base import Extension, cached
from ..liveness import is_live
from ..reach import stops_the_save
from ..settings.models import is_model
from ..settings.valves import valve_models
from ..toolkit.annotations import is_postponed
from ..toolkit.members import offered_methods

_FROM_PYDANTIC = ("BaseModel", "Field", "ConfigDict", "field_validator", "model_validator")


@cached
def undefined_names(ext: Extension) -> list[ast.Name]:
    return [read for read in undefined_reads(ext.program) if _is_evaluated(ext, read) and is_live(ext, read)]


@cached
def unbound_variables(ext: Extension) -> list[Unbound]:
    found = [unbound for unbound in unbound_reads(ext.program) if is_evaluated_at_once(ext, unbound.read)]
    return [unbound for unbound in found if _can_happen(ext, unbound) and is_live(ext, unbound.read)]


def _can_happen(ext: Extension, unbound: Unbound) -> bool:
    """An `if` may be one whose test always holds, unless it asks for a valve, which anyone can change."""
    if not isinstance(unbound.node, ast.If):
        return True
    parts = [guard.test for guard in parts_of(Guard(unbound.node.test, True))]
    settings = [part.left if isinstance(part, ast.Compare) else part for part in parts]
    models = {Instance(model.cls) for model in valve_models(ext).values()}
    owners = [ext.values.of(node.value).only for node in settings if isinstance(node, ast.Attribute)]
    return not models.isdisjoint(owners) and ext.values.truth(unbound.node.test) is None


def _is_evaluated(ext: Extension, read: ast.Name) -> bool:
    """pydantic evaluates the annotations that Python postpones, once a model is built."""
    model = _model_annotated_with(ext, read)
    return is_evaluated_at_once(ext, read) or (model is not None and bool(_builds(ext, model)))


def is_evaluated_at_once(ext: Extension, node: ast.AST) -> bool:
    """Not in an annotation that Python skips, nor in a tool's, which OWU307 reports."""
    holder = annotation_holder(ext.index, node)
    if holder is None:
        return True
    if isinstance(holder, ast.AnnAssign):
        return not is_postponed(ext) and not isinstance(ext.index.scope_of(holder), Function)
    function = ext.index.scopes.get(ext.index.statement(holder))
    return not is_postponed(ext) and function not in offered_methods(ext)


def _model_annotated_with(ext: Extension, read: ast.Name) -> Class | None:
    scope = ext.index.scope_of(read)
    is_field = isinstance(annotation_holder(ext.index, read), ast.AnnAssign)
    if not is_field or not isinstance(scope, Class) or not is_model(ext, scope):
        return None
    if scope in [model.cls for model in valve_models(ext).values()]:
        return None  # OWU612 reports it.
    # pydantic also looks among the names around the class.
    return None if scope.parent and read.id in scope.parent.bindings else scope


def _builds(ext: Extension, model: Class) -> list[ast.AST]:
    """Where a model is made, or used to validate."""
    models = [model, *ext.classes.subclasses(model)]
    mentions = [node for cls in models for node in ext.index.mentions(cls.name)]
    return [node for node in mentions if not annotation_holder(ext.index, node) and is_live(ext, node)]


def fails_the_save(ext: Extension, read: ast.Name) -> bool:
    model = _model_annotated_with(ext, read)
    if not model or is_evaluated_at_once(ext, read):
        return stops_the_save(ext, read)
    calls = [ext.index.call_of(use) for use in _builds(ext, model)]
    return any(call and stops_the_save(ext, call) for call in calls)


@cached
def _reads_by_name(ext: Extension) -> dict[str, list[ast.Name]]:
    found = defaultdict(list)
    for read in undefined_names(ext):
        found[read.id].append(read)
    return found


def is_meant_as_local(ext: Extension, name: str) -> bool:
    """Whether each function has to get an undefined name by itself, as a variable or through `self`."""
    return name in _local_names(ext) and not meant_import(ext, name)


@cached
def _local_names(ext: Extension) -> set[str]:
    inner = [scope for scope in ext.index.scopes.values() if scope is not ext.index.module]
    bound = {name for scope in inner for name in scope.bindings}
    return {"self", *bound, *ext.index.stored_attributes, *hooks.ALL_INJECTED}


def meant_import(ext: Extension, name: str) -> str | None:
    """The path of what an undefined name plainly stands for, in the standard library or pydantic."""
    return _meant_imports(ext)[name]


@cached
def _meant_imports(ext: Extension) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for name, reads in _reads_by_name(ext).items():
        bindings = [node for scope in ext.index.scopes.values() for node in scope.bindings.get(name, ())]
        path = f"pydantic.{name}" if name in _FROM_PYDANTIC else standard_import(ext.index, name, reads)
        # Where the name is a variable elsewhere in the file, that may be what is meant.
        is_agreed = all(type(node) is ast.alias and _imported_path(ext, node) == path for node in bindings)
        found[name] = path if is_agreed else None
    return found


def _imported_path(ext: Extension, alias: ast.alias) -> str:
    return ext.names.read_import(alias).bound_path


def is_error_handled(ext: Extension, name: str) -> bool:
    """Whether a handler may catch the NameError of an undefined name, so that some call goes on today."""
    return name in _handled_names(ext)


def _lets_error_through(ext: Extension, mention: ast.expr) -> bool:
    """Whether a function is run on the spot, with no handler. A task or `gather` may swallow its error."""
    call = ext.index.call_of(mention)
    if call is None or ext.guards.catcher(mention, "NameError"):
        return False
    is_deferred = any(site.function and site.function.is_async for site in ext.calls.targets(call))
    return not is_deferred or isinstance(ext.index.parents[call], ast.Await | ast.AsyncFor)


@cached
def _handled_names(ext: Extension) -> set[str]:
    index = ext.index
    mentions = [node for name in index.definitions for node in index.mentions(name)]
    shielded = [node for node in mentions if not _lets_error_through(ext, node)]
    starts = [scope for node in shielded for scope in index.definitions[last_name(node)]]
    starts += [function for function in index.functions if function.is_wrapped]
    below_handler = spread(starts, lambda scope: chain(ext.reach.named_in(scope), index.children(scope)))
    return {
        read.id
        for read in undefined_names(ext)
        if not fails_the_save(ext, read)
        and (ext.guards.catcher(read, "NameError") or index.scope_of(read) in below_handler)
    }

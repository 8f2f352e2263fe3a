"""OWU420: an operation that does not fit the value that it is applied to."""

import ast

from ..extension.base import Extension
from ..extension.handed.shapes import HandedDict
from ..extension.reach import at_load, in_use
from ..findings import Hit
from ..python.evaluation.containers import Display
from ..python.evaluation.objects import Generator, Instance, OwnFunction
from ..python.evaluation.value import NONE, Caught, Method, Value
from ..python.faults.demands import ARGUMENT_COUNTS
from ..python.faults.operations import Misfit, sure_misfits
from ..python.following.uses import How
from ..python.source import start_of
from .base import ERROR, Hits, nearest, outcome_of_error, quoted, rule


@rule("OWU420", ERROR)
def unfit_operation(ext: Extension) -> Hits:
    """An operation does not fit the value that it is applied to.

    Reported only where every value that can get there refuses it: a text key on text or a list, a method
    that the type lacks, text added to a number, a call of what is no function, `await` on a plain result,
    or anything but a test on `None`. A valve or a tool's parameter counts as of its
    annotated type until the code asks what it is. Other annotations are not checked.

    Example:
        class Filter:
            async def inlet(self, body: dict) -> dict:
                settings = {"temperature": 0.2}
    -           settings |= {"top_p": 0.8},
    +           settings |= {"top_p": 0.8}
                return {**body, **settings}
    """
    for node, misfit in sure_misfits(ext.program, {*in_use(ext), *at_load(ext)}):
        demand = misfit.demand
        if any(_has_own_rule(ext, value, demand.how) for value in misfit.refusing):
            continue
        if _is_explained_otherwise(ext, node, misfit):
            continue
        if not ext.guards.can_run(node) or ext.guards.expects(node, demand.error):
            continue
        kinds = " or ".join(sorted({value.describe() for value in misfit.refusing}))
        problem = f"'{_code(ext, node)}' is {kinds} here"
        effect = f"{demand.operation} raises {demand.error}"
        where = ext.source.name_span(demand.site) if demand.how is How.ATTRIBUTE else node
        yield Hit(where, problem, outcome_of_error(ext, node), _remedy(ext, node, misfit), effect=effect)


def _has_own_rule(ext: Extension, value: Value, how: How) -> bool:
    if isinstance(value, Instance):
        valves = [ext.classes.defined(ext.cls, name) for name in ("Valves", "UserValves")]
        return how is How.ATTRIBUTE or (value.cls in valves and how in (How.ITEM, How.SPREAD))
    return value.has_own_rule or (how is How.ATTRIBUTE and isinstance(value, HandedDict))


def _is_explained_otherwise(ext: Extension, node: ast.expr, misfit: Misfit) -> bool:
    sources = ext.origins.ingredients(node, lambda _: False)
    # Where code that nothing calls would supply another value, this line may wait for that call too.
    if any(isinstance(source, ast.arg) and not ext.values.bound(source) for source in sources):
        return True
    # OWU502 and OWU504 say why an injected name has kept its default.
    return misfit.refusing.only == NONE and any(
        getattr(source, "id", "").startswith("__") for source in sources
    )


def _remedy_for_kind(ext: Extension, node: ast.expr, misfit: Misfit) -> str | None:
    how, value, code = misfit.demand.how, misfit.refusing.only, _code(ext, node)
    if isinstance(value, Generator) and not value.is_context_manager:
        return f"loop over it with '{'async for' if value.function.is_async else 'for'}'"
    if isinstance(value, Method) and how is How.CALLED:
        counts = ARGUMENT_COUNTS[value.name]
        return f"pass {' or '.join(map(str, counts))} arguments, and no keyword"
    if isinstance(value, Method | OwnFunction):
        return f"call it: {code}()"
    if how is How.AWAITED:
        return "remove 'await'"
    if how is How.RAISED:
        return f"raise an exception: Exception({code})"
    if how is How.ITERATED and value.kind is dict:
        return f"write {code}.items()"
    if misfit.demand.error == "KeyError" and isinstance(value, Display):
        keys = [key for key in value.keys(ext.program) or () if isinstance(key, str)]
        meant = nearest(str(ext.containers.key(getattr(misfit.demand.site, "slice", node))), keys)
        return f"did you mean {quoted(meant)}?" if meant else "set that key first"
    if isinstance(getattr(misfit.demand.site, "op", None), ast.Add) and _is_added_to_text(ext, node):
        if value.kind in (bytes, int, float, bool) or isinstance(value, Caught):
            return f"write {code}.decode()" if value.kind is bytes else f"write str({code})"
    return None


def _is_added_to_text(ext: Extension, node: ast.expr) -> bool:
    others = [part for part in ast.iter_child_nodes(ext.index.parents[node]) if isinstance(part, ast.expr)]
    return any(part is not node and ext.values.of(part).kind is str for part in others)


def _code(ext: Extension, node: ast.expr) -> str:
    first, *more = ext.source.segment(node).split("\n")
    return first if len(first) <= 60 and not more else f"{first[:57]}..."


def _remedy(ext: Extension, node: ast.expr, misfit: Misfit) -> str:
    demand, value = misfit.demand, misfit.refusing.only
    site = demand.site
    if isinstance(value, Display) and isinstance(value.node, ast.Tuple) and len(value.node.elts) == 1:
        return f"remove the comma that makes it a tuple, on line {value.node.end_lineno}"
    if remedy := _remedy_for_kind(ext, node, misfit):
        return remedy
    if demand.how is How.CALLED and isinstance(node, ast.Name) and ext.names.implicit(node.id):
        return f"rename this variable, which hides the built-in {node.id}()"
    if isinstance(site, ast.Attribute) and value.kind and value != NONE:
        if meant := nearest(site.attr, [name for name in dir(value.kind) if not name.startswith("_")], 0.8):
            return f"did you mean '.{meant}'?"
        if value.kind is dict and not ext.index.call_of(site):
            return f"write [{site.attr!r}]"
    origins = [origin for origin in ext.origins.of(node) if origin is not node]
    source = f" (it comes from line {min(origins, key=start_of).lineno})" if origins else ""  # type: ignore[attr-defined]
    if value == NONE:
        return f"give it a value first{source}"
    return f"convert it, or use the value that was meant{source}"

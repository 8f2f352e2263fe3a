"""Keys that a file looks for in the server's dicts, and that are never there."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...python.evaluation.containers import Display
from ...python.evaluation.value import ANY_KEY, Value
from ...python.following.uses import How
from ...python.scopes import Function, Scope
from ...python.source import start_of
from ...server import shape_history
from ...server.forms import Place, Shape
from ...server.shapes import MESSAGE
from ...server.versions import Version
from ..base import Extension, cached
from ..reach import may_run
from .lookups import Access, Lookup, is_provided_for, lookups
from .near_keys import fits
from .shapes import HandedDict, Payload, stores_into
from .tested import parts_of_test

# Shorter keys, such as `id`, are one letter away from too many honest ones.
_SHORTEST_MISSPELT = 4
# Words in their own right, though one letter away from a key of the server's.
_HONEST_KEYS = ("context", "mode", "source")


class AbsentKey(NamedTuple):
    lookup: Lookup
    shape: Shape
    place: Place = ()  # where the value is instead
    meant: str = ""  # the key of which this is a misspelling
    removed_in: Version | None = None
    added_in: Version | None = None

    @property
    def is_typo(self) -> bool:
        """A plural or another case may be an honest guess at an optional key. A slip of the finger cannot."""
        written, meant = (_letters(key).removesuffix("s") for key in (self.lookup.key, self.meant))
        return bool(self.meant) and (written != meant or self.shape.name == MESSAGE)


def absent_keys(ext: Extension) -> Iterator[AbsentKey]:
    """Those whose absence the code has no answer to."""
    for absent in _all_absent(ext).values():
        if not _is_handled(ext, absent) and may_run(ext, absent.lookup.node):
            yield from _without_wrong_guess(ext, absent)


def _without_wrong_guess(ext: Extension, absent: AbsentKey) -> Iterator[AbsentKey]:
    """Where the near key is not what the code wants, only a lookup that raises is left, with no hint."""
    if absent.meant not in absent.shape.fields or _wants_near_key(ext, absent):
        yield absent
    elif absent.lookup.access is Access.DEMANDS and not _is_tested_first(ext, absent.lookup):
        if not is_provided_for(ext, absent.lookup.node, "KeyError"):
            yield absent._replace(meant="")


def _wants_near_key(ext: Extension, absent: AbsentKey) -> bool:
    """By how the value is used. If that shows nothing, one who also reads the real key knows both."""
    fit = fits(ext, same_key_nearby(ext, absent.lookup), absent.shape.fields[absent.meant])
    if fit is not None:
        return fit
    return absent.is_typo or not _reads(ext, ext.index.scope_of(absent.lookup.node), absent.meant)


def same_key_nearby(ext: Extension, lookup: Lookup) -> list[Lookup]:
    """The lookups in its function that ask in vain for the same key, itself included."""
    scope = ext.index.scope_of(lookup.node)
    namesakes = [other for other in lookups(ext).values() if other.key == lookup.key and not other.fields]
    return [other for other in namesakes if ext.index.scope_of(other.node) is scope]


def _is_handled(ext: Extension, absent: AbsentKey) -> bool:
    lookup = absent.lookup
    if lookup.access is Access.SETS:
        return absent.meant not in absent.shape.fields or _letters(absent.meant) == _letters(lookup.key)
    if absent.is_typo:
        return False
    if lookup.access is Access.DEMANDS:
        return _is_tested_first(ext, lookup) or is_provided_for(ext, lookup.node, "KeyError")
    return _has_no_effect(ext, lookup) or _has_other_source(ext, absent)


@cached
def _all_absent(ext: Extension) -> dict[ast.AST, AbsentKey]:
    found = {}
    for node, lookup in lookups(ext).items():
        if lookup.fields or lookup.access is Access.FILLS:
            continue
        verdicts = [_judge(lookup, shape, ext.server) for shape in lookup.shapes]
        if verdicts[0] and all(verdicts) and not _may_be_supplied(ext, verdicts[0]):
            found[node] = verdicts[0]
    return found


def _judge(lookup: Lookup, shape: Shape, server: Version) -> AbsentKey | None:
    """None if other filters, API callers or the provider may well add the key."""
    key = lookup.key
    removed_in = shape_history.removal(shape.subject, key, server) if shape.subject else None
    added_in = shape_history.arrival(shape.subject, key, server) if shape.subject else None
    if key in shape.lacks or removed_in or added_in:
        return AbsentKey(lookup, shape, shape.lacks.get(key, ()), "", removed_in, added_in)
    if meant := _key_meant(key, shape):
        return AbsentKey(lookup, shape, shape.lacks.get(meant, ()), meant)
    return None if shape.is_open else AbsentKey(lookup, shape)


def _key_meant(key: str, shape: Shape) -> str | None:
    if key in _HONEST_KEYS:
        return None
    always = [known for known, field in shape.fields.items() if not field.missing_when]
    # A short and rare key, such as `seed`, is one letter away from many words.
    longer = [known for known in (*shape.fields, *shape.lacks) if len(_letters(known)) > _SHORTEST_MISSPELT]
    return next((known for known in (*always, *longer) if is_near_miss(key, known)), None)


def _letters(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "")


def is_near_miss(written: str, known: str) -> bool:
    """Whether they differ only in case and separators, or by one letter or one swap."""
    written, known = _letters(written), _letters(known)
    if written == known:
        return True
    if len(known) < _SHORTEST_MISSPELT or abs(len(written) - len(known)) > 1:
        return False
    while written and known and written[0] == known[0]:
        written, known = written[1:], known[1:]
    is_swapped = written[:2] == known[1::-1] and written[2:] == known[2:]
    return is_swapped or written[1:] in (known, known[1:]) or written == known[1:]


def _may_be_supplied(ext: Extension, absent: AbsentKey) -> bool:
    """Whether the file uses the key for its own ends, or the dict may be another one than the server's."""
    lookup = absent.lookup
    if lookup.access is Access.SETS:
        return lookup.key in _keys_read(ext)
    for shape in lookup.shapes:
        computed = stores_into(shape, ANY_KEY, ext.program) if lookup.key in shape.lacks else ()
        if computed or stores_into(shape, lookup.key, ext.program):
            return True
    others = [
        owner for owner in ext.values.of(lookup.owner).without_none if not isinstance(owner, HandedDict)
    ]
    if absent.meant:
        return any(_has_written_key(ext, owner, lookup.key) for owner in others)
    return not all(isinstance(owner, Display) and owner.keys(ext.program) == set() for owner in others)


def _has_written_key(ext: Extension, owner: Value, key: str) -> bool:
    return isinstance(owner, Display) and any(entry.key == key for entry in owner.entries(ext.program))


@cached
def _keys_read(ext: Extension) -> set[str]:
    return {lookup.key for lookup in lookups(ext).values() if lookup.access is not Access.SETS}


def _is_tested_first(ext: Extension, lookup: Lookup) -> bool:
    """Whether it stands under a test of the same key, and so never runs."""

    def is_guarded(node: ast.AST) -> bool:
        tested = [part for test, _ in ext.guards.at(node) for part in parts_of_test(ext, test)]
        absent = [_all_absent(ext)[part] for part in tested if part in _all_absent(ext)]
        return any(other.lookup.key == lookup.key for other in absent)

    return ext.calls.holds_for_every_call(lookup.node, is_guarded)


def _has_no_effect(ext: Extension, lookup: Lookup) -> bool:
    """Whether the key is only removed, or passed on under its own name, or its value is never used."""
    parent = ext.index.parents[lookup.node]
    if isinstance(parent, ast.If):
        return all(_is_removal(statement) for statement in parent.body)
    if isinstance(parent, ast.Dict) and isinstance(ext.values.of(lookup.owner).only, Payload):
        return any(entry == (lookup.key, lookup.node, False) for entry in ext.containers.written(parent))
    return all(use.how in (How.DROPPED, How.CONTAINED) for use in ext.graph.uses(lookup.node))


def _is_removal(statement: ast.stmt) -> bool:
    match statement:
        case ast.Delete() | ast.Expr(value=ast.Call(func=ast.Attribute(attr="pop"))):
            return True
    return False


def _has_other_source(ext: Extension, absent: AbsentKey) -> bool:
    """Whether this is one attempt among several, and another can succeed."""
    node = absent.lookup.node
    scope = ext.index.scope_of(node)
    if absent.place and _reads(ext, scope, absent.place[-1]):
        return True
    if absent.meant:
        is_one_guess = _is_probed(ext, absent.lookup) and _reads(ext, scope, absent.meant)
        return is_one_guess or (isinstance(ext.index.parents[node], ast.BoolOp) and has_fallback(ext, node))
    if _is_probed(ext, absent.lookup) and len(_keys_sought(ext)[scope]) > 1:
        return True
    return has_fallback(ext, node) or _is_second_try(ext, node) or _gives_way_to_later_result(ext, node)


def _is_second_try(ext: Extension, node: ast.expr) -> bool:
    """As under `if not chat_id:`, after `chat_id` has been read from where it is."""
    for child, parent in ext.index.ancestors(node):
        if isinstance(parent, ast.If) and child is not parent.test:
            test, holds = next(ext.guards.at(child))
            sources = [lookups(ext).get(origin) for origin in ext.origins.of(test)]
            return not holds and any(source and source.fields for source in sources)
    return False


def _gives_way_to_later_result(ext: Extension, node: ast.expr) -> bool:
    """As in `if found: return found`, where the helper goes on to return something from elsewhere."""
    helper = ext.index.scope_of(node)
    if not isinstance(helper, Function) or ext.host.calls(helper):
        return False
    later = [result for result in helper.results if start_of(result) > start_of(node)]
    tested = [result for result in later if _is_returned_if_found(ext, node, result)]
    others = [result for result in later if result not in tested and _is_real_source(ext, result)]
    return bool(tested) and any(node not in ext.origins.ingredients(result) for result in others)


def _is_returned_if_found(ext: Extension, node: ast.expr, result: ast.expr) -> bool:
    return any(holds and node in parts_of_test(ext, test) for test, holds in ext.guards.at(result))


def _reads(ext: Extension, scope: Scope, wanted: str) -> bool:
    """Whether a function gets a value from a place that has it: under its key, or as its own argument."""
    key = wanted.strip("_")
    return f"__{key}__" in scope.reads or _keys_sought(ext)[scope].get(key, False)


@cached
def _keys_sought(ext: Extension) -> dict[Scope, dict[str, bool]]:
    """The keys that each function looks for, and whether it looks anywhere that has them."""
    sought: dict[Scope, dict[str, bool]] = {}
    for node, lookup in lookups(ext).items():
        keys = sought.setdefault(ext.index.scope_of(node), {})
        keys[lookup.key] = keys.get(lookup.key, False) or bool(lookup.fields)
    return sought


def _is_probed(ext: Extension, lookup: Lookup) -> bool:
    """Whether the code checks the result's type before it relies on it."""
    calls = [use.site for use in ext.graph.uses(lookup.node) if use.how is How.ARGUMENT]
    return any(
        ext.values.path(call.func) == "builtins.isinstance" for call in calls if isinstance(call, ast.Call)
    )


def has_fallback(ext: Extension, node: ast.expr) -> bool:
    """Whether a value that turns out empty gives way to one that is not a constant."""
    for child, parent in ext.index.ancestors(node):
        if any(_is_real_source(ext, other) for other in _alternatives(ext, child, parent)):
            return True
        if isinstance(parent, ast.stmt):
            break
    return False


def _alternatives(ext: Extension, child: ast.AST, parent: ast.AST) -> list[ast.expr]:
    match parent:
        case ast.BoolOp(op=ast.Or()):
            return [operand for operand in parent.values if operand is not child]
        case ast.Tuple() | ast.List() if isinstance(ext.index.parents[parent], ast.For):
            return [element for element in parent.elts if element is not child]
        case ast.IfExp() if child is not parent.orelse:
            return [parent.orelse]
        case ast.Call(func=ast.Attribute(attr="get"), args=[_, default]) if default is child:
            return [parent]
        case ast.Assign(targets=[ast.Name() as target]) | ast.AnnAssign(target=ast.Name() as target):
            others = [binding for binding in ext.index.bindings(target) if binding is not target]
            return [value for binding in others if (value := ext.index.assigned(binding))]
    return []


def _is_real_source(ext: Extension, node: ast.expr) -> bool:
    is_literal = isinstance(node, ast.Constant | ast.Dict | ast.List | ast.Tuple)
    return not is_literal and node not in _all_absent(ext)

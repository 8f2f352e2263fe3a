"""Where does this value go? Through assignments, arguments, results, attributes and containers."""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from ..calls import Site
from ..evaluation.containers import ADDERS, KINDS
from ..evaluation.library import COPIERS, Closing
from ..evaluation.objects import Instance, OwnClass, Partial
from ..evaluation.value import ANY_KEY, UNKNOWN, Method, Pending
from ..scopes import Class, Routine, Scope
from .contained import TAKE_ONE, Contained
from .uses import LEAVES_THE_GRAPH, Holder, How, Step, Use, direct_use, in_source_order, target_of

if TYPE_CHECKING:
    from ..program import Program

# A value that gets to more places than this is given up as lost.
MAX_PLACES = 3_000

_NO_USES: frozenset[Use] = frozenset()
_HAND_BACK = (*COPIERS, "typing.cast", "contextlib.closing")


class Graph:
    def __init__(self, program: "Program") -> None:
        self._program = program
        self._index = program.index
        self._contained = Contained(program)

    def uses(self, source: ast.AST) -> frozenset[Use]:
        """All that is done with the value of an expression, a parameter or an import, wherever it gets to.

        Guards are not taken into account: `values.of(use.node)` says whether the value can be there.
        """
        lost = frozenset([Use(How.LOST, source, source)])
        return self._program.solver.answer((Graph, source), self._uses, _NO_USES, lost)

    def _uses(self, key: tuple[type, ast.AST]) -> frozenset[Use]:
        pending = [Holder(key[1])]
        seen, found = set(pending), set()
        for place in pending:
            for step in self._steps(place):
                if type(step) is Use:
                    found.add(step)
                elif type(step) is Holder and step not in seen:
                    seen.add(step)
                    pending.append(step)
            if len(pending) > MAX_PLACES:
                return frozenset([*found, Use(How.LOST, key[1], key[1])])
        return frozenset(found)

    def trail(self, sources: Iterable[ast.AST], is_wanted: Callable[[ast.expr], bool]) -> list[Use]:
        """The uses of some values, and of what is taken from them as long as that is wanted.

        An attribute, an item, an element, and the result of a call or an await are taken from a value.
        """
        pending = list(dict.fromkeys(sources))
        seen, found = set(pending), dict[Use, None]()
        for source in pending:
            for use in self.uses(source):
                if use in found:
                    continue
                found[use] = None
                for taken in self._taken(use):
                    if taken not in seen:
                        seen.add(taken)
                        if not isinstance(taken, ast.expr) or is_wanted(taken):
                            pending.append(taken)
        return sorted(found, key=in_source_order)

    def _taken(self, use: Use) -> Iterator[ast.AST]:
        site = use.site
        if use.is_nested:
            return
        if (use.how in (How.ATTRIBUTE, How.ITEM) and type(getattr(site, "ctx", None)) is ast.Load) or (
            use.how in (How.CALLED, How.AWAITED, How.ARGUMENT, How.OPERAND) and isinstance(site, ast.expr)
        ):
            yield site
        elif use.how in (How.ITERATED, How.ENTERED, How.UNPACKED):
            yield from _leaves(target_of(site))
        elif use.how is How.SPREAD:
            yield site if isinstance(site, ast.Dict) else self._index.parents[site]

    def _steps(self, place: Holder) -> Iterator[Step]:
        node, entered_by = place
        if type(node) is ast.arg:
            return self._to_readers(node, node.arg, entered_by)
        if type(node) is ast.alias:
            return self._to_readers(node, (node.asname or node.name).partition(".")[0], entered_by)
        if type(getattr(node, "ctx", None)) is ast.Store:
            return self._from_target(node, entered_by)
        return self._from_expression(node, entered_by)

    def _from_expression(self, node: ast.AST, entered_by: Site | None) -> Iterator[Step]:
        parent = self._index.parents.get(node)
        if parent is None:
            return
        if how := direct_use(node, parent):
            yield Use(how, node, parent)
            if (
                how is How.ATTRIBUTE
                and getattr(parent, "attr", "") == "copy"
                and (call := self._index.call_of(parent))
            ):
                yield Holder(call, entered_by)
            elif how is How.ENTERED and (target := target_of(parent)) and self._enters_as_itself(node):
                yield Holder(target, entered_by)
            return
        match parent:
            case ast.Assign():
                yield from (Holder(target, entered_by) for target in parent.targets)
            case ast.AnnAssign() if parent.value is node:
                yield Holder(parent.target, entered_by)
            case ast.NamedExpr():
                yield from (Holder(parent.target, entered_by), Holder(parent, entered_by))
            case ast.BoolOp() | ast.IfExp():
                yield Holder(parent, entered_by)
            case ast.Return() | ast.Lambda():
                yield from self._returned(node, parent, entered_by)
            case ast.Call() | ast.keyword():
                holder = parent if isinstance(parent, ast.Call) else self._index.parents[parent]
                if isinstance(holder, ast.Call):
                    yield from self._passed(node, holder, entered_by)
            case ast.arguments():
                function = self._index.scopes[self._index.parents[parent]]
                parameters = function.parameters if isinstance(function, Routine) else ()
                yield from (Holder(parameter.node) for parameter in parameters if parameter.default is node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                if node in parent.decorator_list:
                    yield Use(How.CALLED, node, parent)
            case ast.expr() if type(parent) in KINDS:
                yield from self._contained.in_display(node, parent, entered_by)
            case ast.arg() | ast.AnnAssign() | ast.ExceptHandler():
                pass
            case _:
                yield Use(How.LOST, node, parent)

    def _enters_as_itself(self, node: ast.AST) -> bool:
        values = self._program.values.of(node) if isinstance(node, ast.expr) else ()
        return any(
            type(value) is Closing or (value is not UNKNOWN and value in value.entered(self._program))
            for value in values
        )

    # Variables and attributes

    def _to_readers(self, binding: ast.AST, name: str, entered_by: Site | None) -> Iterator[Step]:
        scope = self._index.scope_of(binding)
        for read in self._program.flow.readers(binding, name):
            if type(getattr(read, "ctx", None)) is ast.Store:  # as in `x += 1`
                yield Use(How.OPERAND, read, self._index.parents[read])
                yield Holder(read, entered_by)
            else:
                yield Holder(read, entered_by)
        if isinstance(scope, Class):
            yield from self._to_attribute_reads({scope}, name)

    def _from_target(self, target: ast.AST, entered_by: Site | None) -> Iterator[Step]:
        parent = self._index.parents[target]
        if isinstance(target, ast.Name):
            yield from self._to_readers(target, target.id, entered_by)
        elif isinstance(target, ast.Attribute):
            owners = self._program.values.of(target.value).without_none
            classes = {owner.cls for owner in owners if isinstance(owner, Instance | OwnClass)}
            yield from self._to_attribute_reads(classes, target.attr)
            if not all(isinstance(owner, Instance | OwnClass) for owner in owners):
                yield Use(How.STORED, getattr(parent, "value", target), target)
        elif isinstance(target, ast.Subscript):
            key = self._program.containers.key(target.slice)
            yield from self._contained.put_into(getattr(parent, "value", target), target.value, key, target)
        else:
            yield Use(How.UNPACKED, target, target)

    def _to_attribute_reads(self, classes: set[Class], name: str) -> Iterator[Step]:
        program = self._program
        related = {base for cls in classes for base in program.classes.lineage(cls)}
        related.update(subclass for cls in classes for subclass in program.classes.subclasses(cls))
        for node in self._index.attributes.get(name, ()) if classes else ():
            is_augmented = type(self._index.parents[node]) is ast.AugAssign and type(node.ctx) is ast.Store
            if type(node.ctx) is ast.Load or is_augmented:
                owners = program.values.of(node.value)
                if UNKNOWN in owners or any(getattr(owner, "cls", None) in related for owner in owners):
                    yield Use(How.OPERAND, node, self._index.parents[node]) if is_augmented else Holder(node)
        if any(program.members.is_read_by_name(cls, name) for cls in classes):
            yield from (Use(How.LOST, cls.node, cls.node) for cls in classes)

    # Calls

    def _passed(self, node: ast.AST, call: ast.Call, entered_by: Site | None) -> Iterator[Step]:
        program = self._program
        sites = program.calls.targets(call)
        is_received = False
        for site in sites:
            if site.function and (node in site.args or any(given.value is node for given in site.keywords)):
                given = site.binding.given
                receivers = [p.node for p in site.parameters if given.get(p.name) is node]
                yield from (Holder(receiver, site) for receiver in receivers)
                is_received = True
                if not receivers:
                    yield Use(How.LOST, node, call)  # It ends up in `*args` or `**kwargs`.
        if not sites or (is_received and all(site.callee is not UNKNOWN for site in sites)):
            return
        path = program.names.path(call.func)
        methods = [site.callee for site in sites if isinstance(site.callee, Method)]
        if (
            methods
            and methods[0].name in ADDERS
            and call.args[-1:] == [node]
            and isinstance(call.func, ast.Attribute)
        ):
            key = program.containers.key(call.args[0]) if methods[0].name == "setdefault" else ANY_KEY
            yield from self._contained.put_into(node, call.func.value, key, call)
            yield from [Holder(call, entered_by)] if methods[0].name == "setdefault" else ()
            return
        if path == "builtins.dict" and call.keywords and node not in call.args:
            yield from self._contained.in_display(node, call, entered_by)
            return
        yield Use(How.ARGUMENT, node, call)
        is_default = node in call.args[1:] and (
            path == "builtins.getattr" or any(m.name in TAKE_ONE for m in methods)
        )
        is_partial = call.args[:1] == [node] and path == "functools.partial"
        if is_default or is_partial or (path in _HAND_BACK and call.args[-1:] == [node]):
            yield Holder(call, entered_by)

    def _returned(self, node: ast.AST, statement: ast.AST, entered_by: Site | None) -> Iterator[Step]:
        program = self._program
        function: Scope = self._index.scopes.get(statement) or self._index.scope_of(statement)
        if not isinstance(function, Routine):
            return
        if entered_by and entered_by.function is function:
            yield from self._to_result(node, entered_by, function)
            return
        callers = program.calls.callers(function)
        for site in callers.sites:
            yield from self._to_result(node, site, function)
        if program.host.calls(function):
            yield Use(How.RETURNED, node, statement)
        elif function.is_property and isinstance(function.parent, Class):
            yield from self._to_attribute_reads({function.parent}, function.name)
        elif callers.has_unseen or not program.calls.is_named(function):
            yield Use(How.LOST, node, statement)

    def _to_result(self, node: ast.AST, site: Site, function: Routine) -> Iterator[Step]:
        is_direct = site.args == tuple(site.call.args) or bool(
            self._program.values.of(site.call.func).each(Partial)
        )
        if is_direct and not function.is_async:
            yield Holder(site.call)
        elif is_direct or self._program.values.of(site.call).are_all(Pending):
            yield from self._to_awaits(node, site.call)
        else:
            yield Use(How.LOST, node, site.call)

    def _to_awaits(self, node: ast.AST, awaitable: ast.AST) -> Iterator[Step]:
        pending = [awaitable]
        for current in pending:
            for use in self.uses(current):
                if use.how is How.AWAITED and not use.is_nested:
                    yield Holder(use.site)
                elif use.how is How.ARGUMENT and isinstance(use.site, ast.Call):
                    if not self._program.values.of(use.site).are_all(Pending):
                        yield Use(How.LOST, node, use.site)
                    elif use.site not in pending:
                        pending.append(use.site)
                elif use.how in LEAVES_THE_GRAPH:
                    yield Use(How.LOST, node, use.site)


def _leaves(target: ast.expr | None) -> list[ast.expr]:
    if isinstance(target, ast.Tuple | ast.List):
        return [leaf for part in target.elts for leaf in _leaves(part)]
    return [target] if target and not isinstance(target, ast.Starred) else []

"""Which assignments and tests reach a read. It is worked out for one place of one function at a time."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..names import Names
from ..scopes import Class, Routine, Scope
from ..source import start_of
from .conditions import Condition, asks_for_key, condition_on, conditions_on, is_test
from .control import Control
from .places import MAX_STEPS, Place, VariableKey, item_access, key_step, place_of
from .states import START, Assigned, State, beginnings, earlier
from .walk import Occurrences, Walk


class Variable(NamedTuple):
    """A name as one function, class body or module sees it."""

    name: str
    scope: Scope
    comprehension: ast.AST | None = None  # if it is the variable of one


class Flow:
    def __init__(self, names: Names, control: Control) -> None:
        self._names = names
        self._index = names.index
        self._control = control
        self._walks: dict[tuple[Variable, Place], Walk] = {}
        self._steady: dict[Variable, State | None] = {}
        self._places: dict[Variable, dict[Place, Occurrences]] = {}
        self._variables: dict[tuple[str, Scope], Variable] = {}
        self._tested: dict[str, bool] = {}
        self._successors: dict[Walk, dict[State | ast.AST, list[State | ast.AST]]] = {}

    def variable(self, name: ast.Name) -> Variable:
        index = self._index
        scope = index.homes.get(name) or index.scope_of(name)
        if not index.is_loop_variable(name.id):
            key = (name.id, scope)
            return self._variables.get(key) or self._variables.setdefault(key, Variable(*key))
        comprehension = index.comprehension_of(name)
        if comprehension and index.scope_of(comprehension) is not scope:
            comprehension = None  # A lambda inside it has captured the variable.
        return Variable(name.id, scope, comprehension)

    # Variables

    def state(self, name: ast.Name) -> State | None:
        """What a variable holds where it is read, if it is bound. None in code that is never reached."""
        variable = self.variable(name)
        if variable not in self._steady:
            self._steady[variable] = self._steady_state(variable)
        return self._steady[variable] or self._walk(variable).at.get(name)

    def is_steady(self, name: ast.Name) -> bool:
        """Whether every read of that name in its scope gets the same."""
        return not self._index.is_loop_variable(name.id) and self._steady.get(self.variable(name)) is not None

    def exact_state(self, name: ast.Name) -> State | None:
        """The same, where it matters whether the variable is still unbound or deleted again."""
        return self._walk(self.variable(name)).at.get(name)

    def final_state(self, name: str, scope: Scope) -> State | None:
        """What a module's or class's variable holds once its body has run."""
        writes = self.writes(Variable(name, scope))
        return Assigned(writes[0]) if len(writes) == 1 else self._walk(Variable(name, scope)).end

    def captured_state(self, name: str, inner: Scope) -> State | None:
        """What a function's variable holds where one of its inner functions is defined."""
        return self._walk(Variable(name, inner.parent or inner)).at.get(inner.node)

    def _steady_state(self, variable: Variable) -> State | None:
        """Most variables are bound once and never tested, and need no walk."""
        writes = self.writes(variable)
        if len(writes) > 1 or (writes and not self._is_local(variable, writes[0])):
            return None
        if self._conditions([*self._reads(variable), *writes]):
            return None
        return Assigned(writes[0]) if writes else START

    def _is_local(self, variable: Variable, write: ast.AST) -> bool:
        """Whether nothing else can have bound the name before this write does."""
        bindings = variable.scope.bindings.get(variable.name, ())
        is_augmented = isinstance(self._index.parents[write], ast.AugAssign)
        is_own = variable.comprehension or (len(bindings) == 1 and not isinstance(variable.scope, Class))
        return bool(is_own) and not is_augmented

    def writes(self, variable: Variable) -> list[ast.AST]:
        """What binds or deletes a variable in its scope's own code. A parameter is its START instead."""
        index, (name, scope, comprehension) = self._index, variable
        if comprehension:
            return index.loop_variables(name, comprehension)
        owner = scope if name in scope.bindings else index.owner(name, scope)
        if owner is None or (
            owner is not scope and scope.nodes.keys().isdisjoint((ast.Global, ast.Nonlocal))
        ):
            return []
        return [
            node
            for node in owner.bindings[name]
            if type(node) is not ast.arg and index.scope_of(node) is scope
        ]

    def _reads(self, variable: Variable) -> Sequence[ast.Name]:
        reads = variable.scope.reads.get(variable.name, ())
        if not self._index.is_loop_variable(variable.name):
            return reads
        return [read for read in reads if self.variable(read) == variable]

    def _conditions(self, occurrences: Sequence[ast.AST]) -> dict[ast.AST, Condition]:
        return {asked.test: asked for node in occurrences for asked in conditions_on(self._names, node)}

    def _walk(self, variable: Variable) -> Walk:
        key = (variable, (variable.name,))
        if key not in self._walks:
            reads, writes = self._reads(variable), self.writes(variable)
            conditions = self._conditions([*reads, *writes])
            found = Occurrences({*reads, *self._capturers(variable)}, set(writes), set(), conditions, {})
            self._walks[key] = self._start_walk(variable, found)
        return self._walks[key]

    def _capturers(self, variable: Variable) -> list[ast.AST]:
        """The inner functions and classes that read a function's variable."""
        if variable.comprehension or not isinstance(variable.scope, Routine):
            return []
        inner = self._index.children(variable.scope)
        return [child.node for child in inner if self._index.uses(variable.name, child)]

    def _start_walk(self, variable: Variable, found: Occurrences) -> Walk:
        for test in found.conditions:
            found.flags.update(self._flags(test, variable.scope))
        return Walk(self._index, self._control, variable.comprehension or variable.scope.node, found)

    def _flags(self, test: ast.AST, scope: Scope) -> Iterator[tuple[ast.AST, ast.expr]]:
        """The tests of `is_text`, after `is_text = isinstance(x, str)`."""
        parents = self._index.parents
        while isinstance(parents[test], ast.BoolOp | ast.UnaryOp):
            test = parents[test]
        match parents[test]:
            case (
                ast.Assign(targets=[ast.Name(id=flag)], value=kept)
                | ast.AnnAssign(target=ast.Name(id=flag), value=ast.expr() as kept)
                | ast.NamedExpr(target=ast.Name(id=flag), value=kept)
            ):
                if len(scope.bindings.get(flag, ())) == 1:
                    yield from (
                        (read, kept) for read in scope.reads.get(flag, ()) if is_test(self._index, read)
                    )

    def question(self, test: ast.expr) -> tuple[ast.expr, Condition] | None:
        """What a test such as `x is None` or `isinstance(x, str)` is about, and what it asks."""
        subject = (
            test.left
            if type(test) is ast.Compare
            else test.args[0]
            if type(test) is ast.Call and test.args
            else None
        )
        condition = condition_on(self._names, subject) if subject in self._index.parents and subject else None
        return (subject, condition) if subject and condition and condition.test is test else None

    # Attributes and items

    def is_ever_tested(self, attribute: str) -> bool:
        if attribute not in self._tested:
            accesses = self._index.attributes.get(attribute, ())
            self._tested[attribute] = any(conditions_on(self._names, access) for access in accesses)
        return self._tested[attribute]

    def place_state(self, node: ast.expr) -> State | None:
        """The same for `a.b` or `a["b"]`. START unless this very function tests or assigns it."""
        found = place_of(node)
        if not found:
            return START
        variable, place = self.variable(found[0]), found[1]
        if variable not in self._places:
            self._places[variable] = self._group_places(variable)
        places = self._places[variable]
        occurrences = places.get(place)
        if not occurrences or not (occurrences.writes or occurrences.conditions):
            return START
        if (variable, place) not in self._walks:
            occurrences.resets.update(self.writes(variable))
            for length, step in enumerate(place[1:], 1):
                occurrences.resets.update(places[place[:length]].writes if length > 1 else ())
                if isinstance(step, VariableKey) and not variable.comprehension:
                    occurrences.resets.update(self.writes(Variable(step.name, variable.scope)))
            self._walks[variable, place] = self._start_walk(variable, occurrences)
        return self._walks[variable, place].at.get(node)

    def _group_places(self, variable: Variable) -> dict[Place, Occurrences]:
        places: dict[Place, Occurrences] = defaultdict(lambda: Occurrences(set(), set(), set(), {}, {}))
        parents = self._index.parents
        for read in self._reads(variable):
            node: ast.AST = read
            place: Place = (variable.name,)
            while len(place) <= MAX_STEPS:
                asked = asks_for_key(parents[node], node)
                if asked and asked.operand and (step := key_step(asked.operand)):
                    places[(*place, step)].conditions[asked.test] = asked
                if not (further := self._step_from(node, place)):
                    break
                node, place = further
                if type(getattr(node, "ctx", None)) in (ast.Store, ast.Del):
                    places[place].writes.add(node)
                    break
                places[place].reads.add(node)
                for condition in conditions_on(self._names, node):
                    places[place].conditions[condition.test] = condition
        return dict(places)

    def _step_from(self, node: ast.AST, place: Place) -> tuple[ast.AST, Place] | None:
        """The attribute or item that is taken from an expression."""
        parent = self._index.parents[node]
        if type(parent) is ast.Attribute:
            call = self._index.call_of(parent) if parent.attr == "get" else None
            if not (call and call.args):
                return parent, (*place, parent.attr)
            parent = call
        access = item_access(parent)
        step = key_step(access[1]) if access and access[0] is node else None
        return (parent, (*place, step)) if step else None

    # From a read to its bindings, and back

    def bindings(self, name: ast.Name) -> list[ast.AST]:
        """The assignments, parameters, imports and definitions whose value a read may get."""
        state = self.state(name)
        found: list[ast.AST] = []
        for beginning in beginnings(state) if state else ():
            if isinstance(beginning, Assigned):
                found.append(beginning.binding)
            elif beginning is START:
                found += self._bindings_at_start(name)
        return [*found, *(node for node in self.foreign_writes(self.variable(name)) if node not in found)]

    def _bindings_at_start(self, name: ast.Name) -> Sequence[ast.AST]:
        variable, bindings = self.variable(name), self._index.bindings(name)
        if isinstance(variable.scope, Routine) and name.id in variable.scope.bindings:
            return [node for node in bindings if type(node) is ast.arg]
        return self._names.lasting(bindings)

    def foreign_writes(self, variable: Variable) -> list[ast.AST]:
        """What other functions assign to a scope's own variable, through `global` or `nonlocal`."""
        bindings = () if variable.comprehension else variable.scope.bindings.get(variable.name, ())
        if len(bindings) < 2 or not self._index.has_shared_variables:
            return []
        return [node for node in bindings if self._index.scope_of(node) is not variable.scope]

    def is_shared(self, variable: Variable) -> bool:
        """Whether it comes from an outer scope, and some function assigns it there."""
        owner = (
            None
            if variable.name in variable.scope.bindings
            else self._index.owner(variable.name, variable.scope)
        )
        return owner is not None and bool(self.foreign_writes(Variable(variable.name, owner)))

    def readers(self, binding: ast.AST, name: str) -> list[ast.AST]:
        """The reads of a variable that may get what one binding gave it."""
        index = self._index
        variable = (
            self.variable(binding) if type(binding) is ast.Name else Variable(name, index.scope_of(binding))
        )
        scope = variable.scope
        if variable.comprehension:
            return [
                read
                for read in index.uses(name, scope)
                if index.comprehension_of(read) is variable.comprehension
            ]
        owner = scope if name in scope.bindings else index.owner(name, scope) or scope
        uses = scope.reads.get(name, []) if isinstance(owner, Class) else index.uses(name, owner)
        if index.is_loop_variable(name):
            uses = [read for read in uses if not index.comprehension_of(read)]
        if len(owner.bindings[name]) == 1 or owner is not scope:
            return [*uses]
        reached = self._reached(self._walk(variable), binding)
        for child in index.children(scope):
            if child.node in reached or scope is index.module or start_of(child.node) < start_of(binding):
                reached += [
                    read
                    for read in index.uses(name, child)
                    if index.owner(name, index.scope_of(read)) is scope
                ]
        return [node for node in reached if type(node) is ast.Name]

    def _reached(self, walk: Walk, binding: ast.AST) -> list[ast.AST]:
        if walk not in self._successors:
            self._successors[walk] = _successors(walk)
        successors = self._successors[walk]
        pending: list[State | ast.AST] = [START if type(binding) is ast.arg else binding]
        seen, reads = set(pending), []
        for current in pending:
            for following in successors.get(current, ()):
                if isinstance(following, ast.AST):
                    reads.append(following)
                elif following not in seen:
                    seen.add(following)
                    pending.append(following)
        return reads


def _successors(walk: Walk) -> dict[State | ast.AST, list[State | ast.AST]]:
    """The walk's graph turned round: from a binding to its state, and on to later states and reads."""
    successors: dict[State | ast.AST, list[State | ast.AST]] = defaultdict(list)
    for read, state in walk.at.items():
        successors[state].append(read)
    pending = list(dict.fromkeys(walk.at.values()))
    seen = set(pending)
    for state in pending:
        if isinstance(state, Assigned):
            successors[state.binding].append(state)
        for before in earlier(state):
            successors[before].append(state)
            if before not in seen:
                seen.add(before)
                pending.append(before)
    return successors

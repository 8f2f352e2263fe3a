"""Who calls what, with which arguments, and on which thread."""

import ast
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from .arguments import Binding, bind
from .evaluation.library import THREAD_RUNNERS, Imported
from .evaluation.objects import Instance, OwnClass, OwnFunction, Partial
from .evaluation.value import ANYTHING, NOTHING, UNKNOWN, Builtin, Union, Value, join, one
from .following.uses import How
from .records import record
from .scopes import Class, Function, Parameter, Routine, Scope, keyword, last_name

if TYPE_CHECKING:
    from .program import Program


class Manner(Enum):
    DIRECT = auto()
    CALLBACK = auto()  # by a function such as `map`, at once and with arguments of its own
    THREAD = auto()


@record
class Site:
    """One thing that one call runs. For `to_thread(f, x)` the callee is `f`, and `x` its argument."""

    call: ast.Call
    callee: Value
    manner: Manner
    args: tuple[ast.expr, ...]
    keywords: tuple[ast.keyword, ...]

    def __hash__(self) -> int:
        return hash(self.call)

    @property
    def function(self) -> Routine | None:
        """The callee if it is in this file. For a class, its `__init__`."""
        return self.callee.function if isinstance(self.callee, OwnFunction) else None

    @property
    def parameters(self) -> Sequence[Parameter]:
        """Those that the arguments fill."""
        if not isinstance(self.callee, OwnFunction):
            return ()
        parameters = self.callee.function.parameters
        return (
            parameters[1:]
            if self.callee.is_bound and parameters and parameters[0].is_positional
            else parameters
        )

    @cached_property
    def binding(self) -> Binding:
        binding = bind(self.parameters, self.args, self.keywords)
        return binding._replace(may_fill_more=True, missing=[]) if self.manner is Manner.CALLBACK else binding


class Callers(NamedTuple):
    sites: frozenset[Site] = frozenset()
    # Whether it may also be called by code that cannot be followed. The host's own calls are not counted.
    has_unseen: bool = False


# By the runner's last name: where the function stands among its arguments.
_RUNNER_METHODS = {"run_in_executor": 1, "submit": 0}
_THREADS = {"threading.Thread": "target", "threading.Timer": "function", "multiprocessing.Process": "target"}
_CALL_BACK = {"builtins.map": 0, "builtins.filter": 0, "functools.reduce": 0, "re.sub": 1, "re.subn": 1}
_TAKE_KEY = ("builtins.sorted", "builtins.min", "builtins.max")
_ONLY_INSPECT = ("builtins.callable", "builtins.isinstance", "functools.wraps", "functools.partial")
# Decorators that pass their arguments on as they are.
_TRANSPARENT = ("cache", "lru_cache", "contextmanager", "asynccontextmanager", "retry", "wraps")
_NO_SITES: frozenset[Site] = frozenset()


class Calls:
    def __init__(self, program: "Program") -> None:
        self._program = program
        self._index = program.index

    # From a call

    def targets(self, call: ast.Call) -> frozenset[Site]:
        """What a call runs: its callee, and any function that this is handed in order to run it."""
        return self._program.solver.answer((Site, call), self._targets, _NO_SITES, _NO_SITES)

    def _targets(self, key: tuple[type, ast.Call]) -> frozenset[Site]:
        call = key[1]
        direct = list(self._sites(call, call.func, Manner.DIRECT, call.args, call.keywords))
        return frozenset([*direct, *(site for runner in direct for site in self._handed_to(runner))])

    def _sites(
        self,
        call: ast.Call,
        callee: ast.expr,
        manner: Manner,
        args: Sequence[ast.expr],
        keywords: Sequence[ast.keyword],
    ) -> Iterator[Site]:
        pending = [(callee, tuple(args), tuple(keywords))]
        for node, args, keywords in pending:
            for value in self._program.values.of(node):
                if isinstance(value, Partial):
                    inner, *earlier = value.made_at.args
                    if all(inner is not seen for seen, _, _ in pending):
                        pending.append((inner, (*earlier, *args), (*value.made_at.keywords, *keywords)))
                    continue
                for target in self._runs(value):
                    yield Site(call, target, manner, args, keywords)

    def _runs(self, callee: Value) -> Sequence[Value]:
        if isinstance(callee, OwnClass | Instance):
            name = "__init__" if isinstance(callee, OwnClass) else "__call__"
            bindings = self._program.classes.member(callee.cls, name)
            return self._program.members.through_instance(bindings).each(OwnFunction) or [callee]
        return [callee]

    def _handed_to(self, runner: Site) -> Iterator[Site]:
        if runner.function:
            return
        call, args, name = runner.call, runner.args, last_name(runner.call)
        path = runner.callee.path if isinstance(runner.callee, Imported) else ""
        place = THREAD_RUNNERS.get(path, _RUNNER_METHODS.get(name, len(args)))
        if place < len(args):
            keywords = () if path == "anyio.to_thread.run_sync" else runner.keywords  # Those are its own.
            yield from self._sites(call, args[place], Manner.THREAD, args[place + 1 :], keywords)
        elif target := keyword(call, _THREADS.get(path, "")):
            given = keyword(call, "args") or ast.Tuple([])
            is_plain = isinstance(given, ast.Tuple | ast.List) and not keyword(call, "kwargs")
            passed = getattr(given, "elts", ()) if is_plain else [ast.Starred(given)]
            yield from self._sites(call, target, Manner.THREAD, passed, ())
        elif path.endswith("Executor().map") and args:
            yield from self._sites(call, args[0], Manner.THREAD, [ast.Starred(args[0])], ())
        elif _CALL_BACK.get(path, len(args)) < len(args):
            yield from self._callbacks(call, args[_CALL_BACK[path]])
        elif (path in _TAKE_KEY or name == "sort") and (key := keyword(call, "key")):
            yield from self._callbacks(call, key)

    def _callbacks(self, call: ast.Call, callee: ast.expr) -> Iterator[Site]:
        return (
            site for site in self._sites(call, callee, Manner.CALLBACK, (), ()) if site.callee.kind is None
        )

    # To a function

    def references(self, scope: Scope) -> list[ast.expr]:
        """The names and attributes that may stand for a function or class. A lambda is its own."""
        if isinstance(scope.node, ast.Lambda):
            return [scope.node]
        return [node for node in self._index.mentions(scope.name) if self._may_name(node, scope)]

    def _may_name(self, node: ast.expr, scope: Scope) -> bool:
        for value in self._program.values.of(node):
            if (type(value) is OwnFunction and value.function is scope) or (
                type(value) is OwnClass and value.cls is scope
            ):
                return True
        return False

    def callers(self, function: Routine) -> Callers:
        last_resort = Callers(has_unseen=True)
        return self._program.solver.answer((Callers, function), self._callers, Callers(), last_resort)

    def _callers(self, key: tuple[type, Routine]) -> Callers:
        function = key[1]
        sites: set[Site] = set()
        has_unseen = self._is_reached_otherwise(function)
        for reference in self._ways_to(function):
            if call := self._index.call_of(reference):
                sites.update(site for site in self.targets(call) if site.function is function)
                continue
            for use in self._program.graph.uses(reference):
                is_call = isinstance(use.site, ast.Call) and use.how in (How.CALLED, How.ARGUMENT)
                found = self.targets(use.site) if is_call and isinstance(use.site, ast.Call) else ()
                sites.update(own := [site for site in found if site.function is function])
                has_unseen = has_unseen or (not own and self._escapes(use.how, use.site))
        return Callers(frozenset(sites), has_unseen)

    def _escapes(self, how: How, site: ast.AST) -> bool:
        if how is How.ARGUMENT and isinstance(site, ast.Call):
            path = self._program.values.path(site.func)
            return path not in _ONLY_INSPECT and not path.startswith("inspect.")
        return how in (How.CALLED, How.RETURNED, How.YIELDED, How.STORED, How.LOST, How.SPREAD)

    def _ways_to(self, function: Routine) -> list[ast.expr]:
        found = self.references(function)
        if function.name == "__init__" and isinstance(cls := function.parent, Class):
            for made in (cls, *self._program.classes.subclasses(cls)):
                found += self.references(made)
            found += [node for node in self._index.reads("cls") if self._index.call_of(node)]
        return found

    def _is_reached_otherwise(self, function: Routine) -> bool:
        program, cls = self._program, function.parent
        if function.is_wrapped and not all(name in _TRANSPARENT for name in function.decorator_names):
            return True
        if not isinstance(cls, Class):
            return False
        if function.name.startswith("__") and function.name.endswith("__") and function.name != "__init__":
            return True
        if function.is_property or program.members.is_read_by_name(cls, function.name):
            return True
        namesakes = () if function.name == "__init__" else self._index.attributes.get(function.name, ())
        return any(UNKNOWN in program.values.of(node.value) for node in namesakes)

    def holds_for_every_call(self, node: ast.AST, holds: Callable[[ast.AST], bool]) -> bool:
        """Whether something holds at a node, or else at each call that leads to its function."""
        pending, seen = [node], set()
        for place in pending:
            function = self._index.scope_of(place)
            if function in seen or holds(place):
                continue
            seen.add(function)
            if not isinstance(function, Routine) or self._program.host.calls(function):
                return False
            callers = self.callers(function)
            if isinstance(function.parent, Routine) and (callers.has_unseen or holds(function.node)):
                pending.append(function.node)  # An inner function exists only where it is defined.
            elif callers.sites and not callers.has_unseen:
                pending += [site.call for site in callers.sites]
            else:
                return False
        return True

    # Parameters

    def received(self, arg: ast.arg) -> Union:
        """What a parameter is given, by all callers together."""
        function = self._index.scope_of(arg)
        assert isinstance(function, Routine)
        parameter = next(parameter for parameter in function.parameters if parameter.node is arg)
        if parameter.is_variadic:
            return one(Builtin(tuple if parameter.kind == "*" else dict))
        if parameter is function.parameters[0] and (owners := self._owners(function, arg.arg)):
            return owners
        program, callers = self._program, self.callers(function)
        found = [self.passed(site, parameter) for site in callers.sites]
        if program.host.calls(function):
            found.append(program.host.argument(function, parameter, program))
        elif callers.has_unseen or not self.is_named(function):
            found.append(self._declared(arg) or program.host.expected(parameter, program))
        found += self._decorated(function, parameter)
        union = join(found)
        declared = self._declared(arg) if UNKNOWN in union and not program.host.calls(function) else None
        return join((Union(union - ANYTHING), declared)) if declared else union

    def is_named(self, function: Routine) -> bool:
        """Whether anything in the file is spelt like a use of it. If not, its callers are elsewhere."""
        if function.name == "__init__" and isinstance(cls := function.parent, Class):
            made = [cls, *self._program.classes.subclasses(cls)]
            return any(self._index.calls(each.name) for each in made)
        return not function.name or bool(self._index.mentions(function.name))

    def passed(self, site: Site, parameter: Parameter) -> Union:
        binding = site.binding
        if given := binding.given.get(parameter.name):
            return self._program.values.of(given)
        if binding.may_fill_more:
            return self._program.host.expected(parameter, self._program)
        return self._program.values.of(parameter.default) if parameter.default else NOTHING

    def _owners(self, function: Routine, name: str) -> Union:
        """What `self` or `cls` is."""
        program, cls = self._program, function.parent
        main = program.host.main_class
        if not function.is_bound or not isinstance(cls, Class):
            is_attached = (
                main and name == "self" and cls is self._index.module and isinstance(function, Function)
            )
            return one(Instance(main)) if main and is_attached else NOTHING
        is_main = main and cls in program.classes.lineage(main)
        classes = [main] if main and is_main else [cls, *program.classes.subclasses(cls)]
        takes_class = "classmethod" in function.decorator_names or function.name in (
            "__new__",
            "__init_subclass__",
        )
        takes_class = takes_class or (name == "cls" and function.is_wrapped)
        return join(one(OwnClass(owner) if takes_class else Instance(owner)) for owner in classes)

    def _decorated(self, decorator: Routine, parameter: Parameter) -> list[Union]:
        """A decorator's first parameter is given what it decorates."""
        if parameter is not decorator.parameters[0]:
            return []
        parents, scopes = self._index.parents, self._index.scopes
        applied = [parents[node] for node in self._index.reads(decorator.name) if parents[node] in scopes]
        return [ANYTHING] if applied else []

    def _declared(self, arg: ast.arg) -> Union:
        """Where callers cannot be followed, an annotation that names a class stands in."""
        annotation = arg.annotation
        if isinstance(annotation, ast.Subscript) and last_name(annotation.value) == "Optional":
            annotation = annotation.slice
        elif isinstance(annotation, ast.BinOp) and isinstance(annotation.right, ast.Constant):
            annotation = annotation.left
        declared = self._program.names.definition(annotation)
        if isinstance(declared, Class):
            is_only_a_type = any(
                str(base).startswith("typing") for base in self._program.classes.foreign_bases(declared)
            )
            classes = [] if is_only_a_type else [declared, *self._program.classes.subclasses(declared)]
            return join(one(Instance(cls)) for cls in classes)
        if isinstance(declared, str) and not declared.startswith(("typing", "builtins.", "collections.abc.")):
            return NOTHING if self._program.host.imported(declared) else one(Imported(f"{declared}()"))
        return NOTHING

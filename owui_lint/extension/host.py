"""Open WebUI as the analysis of Python sees it: what it calls, passes, assigns and offers for import."""

from types import NoneType

from ..python.classes import Classes
from ..python.evaluation.declared import declared_as
from ..python.evaluation.objects import Instance
from ..python.evaluation.value import ANYTHING, Union, Value, one
from ..python.program import Host, Program
from ..python.scopes import Class, Parameter, Routine
from ..server import hooks, loader
from ..server.versions import Version
from .handed import arguments
from .server_use import server_values


class ServerHost(Host):
    def __init__(self, classes: Classes, cls: Class, kind: str, server: Version) -> None:
        self.main_class: Class = cls
        self.server = server
        self._classes = classes
        self.entry_points = _entry_points(classes, cls, kind, server)

    def imported(self, path: str) -> Value | None:
        return server_values.imported(path, self.server)

    def calls(self, function: Routine) -> bool:
        return function in self.entry_points

    def argument(self, function: Routine, parameter: Parameter, program: Program) -> Union:
        hook = self.entry_points[function]
        if hook == hooks.TOOL and not parameter.name.startswith("_"):
            return _from_model(parameter, program)
        return arguments.passed(hook, parameter, self.server, program)

    def expected(self, parameter: Parameter, program: Program) -> Union:
        return arguments.expected(parameter, self.server, program)

    def attribute(self, cls: Class, name: str, program: Program) -> Union | None:
        if cls is self.main_class and name == "valves" and self._classes.member(cls, "Valves"):
            model = self._classes.defined(cls, "Valves")
            return one(Instance(model)) if isinstance(model, Class) else ANYTHING
        return None


def _from_model(parameter: Parameter, program: Program) -> Union:
    """The model is told the annotated type. A default of another type gets through as it is."""
    declared, default = declared_as(program.names, parameter.node.annotation), parameter.default
    is_plain = default is None or program.values.of(default).only.kind in (declared.kind, NoneType)
    return one(declared) if is_plain else ANYTHING


def _entry_points(classes: Classes, cls: Class, kind: str, server: Version) -> dict[Routine, str]:
    """The methods that the server calls once the file has loaded, each with its hook's name or hooks.TOOL."""
    if kind in loader.FUNCTION_CLASSES:
        names = [*hooks.of_class(kind, server), *(["pipes"] if kind == "Pipe" else [])]
        roles = {name: name for name in names}
    else:
        members = {name for owner in classes.lineage(cls) for name in owner.bindings}
        roles = {name: hooks.TOOL for name in sorted(members) if not name.startswith("_")}
    methods = {name: classes.defined(cls, name) for name in roles}
    return {
        method: roles[name]
        for name, method in methods.items()
        if isinstance(method, Routine) and not method.is_property
    }

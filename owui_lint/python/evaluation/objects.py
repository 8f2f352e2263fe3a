"""The values that a file's own functions and classes give rise to."""

import ast
from collections.abc import Hashable
from typing import TYPE_CHECKING

from ..classes import BASE_MODEL
from ..records import record
from ..scopes import Class, Routine
from .value import ANYTHING, NOTHING, Union, Value, join, one

if TYPE_CHECKING:
    from ..program import Program

_MODEL_BUILDERS = ("model_validate", "model_validate_json", "model_construct", "parse_obj")
_MODEL_MEMBERS = (
    *_MODEL_BUILDERS,
    *("model_computed_fields", "model_config", "model_extra", "model_parametrized_name", "model_post_init"),
    *("model_rebuild", "model_validate_strings"),
    *("model_dump", "model_dump_json", "model_copy", "model_fields", "model_fields_set", "model_json_schema"),
    *("dict", "json", "copy", "schema", "schema_json", "construct", "validate", "parse_raw", "parse_file"),
    *("from_orm", "update_forward_refs", "__fields__", "__dict__", "__iter__"),
)
_PROTOCOLS = (
    *("__getitem__", "__setitem__", "__delitem__", "__call__", "__await__", "__len__", "__aiter__"),
    *("__enter__", "__aenter__"),
)
_PLAIN_TYPES = (str, bytes, int, float, bool, list, tuple, set, dict, type(None))


class _Object(Value):
    __slots__ = ()

    @property
    def truth(self) -> bool | None:
        return True

    def is_instance(self, cls: Value | type, program: "Program") -> bool | None:
        return False if cls in _PLAIN_TYPES else None


@record
class OwnFunction(_Object):
    function: Routine
    is_bound: bool = False  # whether its first parameter is already filled

    @property
    def is_async(self) -> bool:
        return self.function.is_coroutine and not self.function.is_wrapped

    def describe(self) -> str:
        return "a function"

    def has(self, name: str, program: "Program") -> bool | None:
        if self.function.is_wrapped or program.index.stores(name) or program.index.reads("setattr"):
            return None
        return name in ("__self__", "__func__", "__wrapped__") or hasattr(_Object.is_instance, name)

    def result(self, call: ast.Call, program: "Program") -> Union:
        function = self.function
        if function.is_generator:
            is_manager = any(name.endswith("contextmanager") for name in function.decorator_names)
            return one(Generator(function, is_manager)) if is_manager or not function.is_wrapped else ANYTHING
        return program.summaries.result_of(function, call)


@record
class Generator(_Object):
    function: Routine
    is_context_manager: bool

    def describe(self) -> str:
        return "a context manager" if self.is_context_manager else "a generator"

    def has(self, name: str, program: "Program") -> bool | None:
        is_async = self.function.is_async
        if self.is_context_manager:
            return {"__aenter__": is_async, "__enter__": not is_async, "__await__": False}.get(name)
        if name in ("__aiter__", "__iter__"):
            return is_async == (name == "__aiter__")
        return False if name in _PROTOCOLS else None

    def element(self, program: "Program") -> Union:
        return program.summaries.yields(self.function)

    def entered(self, program: "Program") -> Union:
        return self.element(program)


@record
class OwnClass(_Object):
    cls: Class

    @property
    def is_custom_class(self) -> bool:
        return True

    def describe(self) -> str:
        return f"the class {self.cls.name}"

    def attribute(self, name: str, program: "Program") -> Union:
        if name in _MODEL_BUILDERS and not program.classes.member(self.cls, name):
            return one(_Maker(Instance(self.cls)))
        return program.members.of_class(self.cls, name)

    def result(self, call: ast.Call, program: "Program") -> Union:
        return ANYTHING if program.classes.member(self.cls, "__new__") else one(Instance(self.cls))


@record
class _Maker(Value):
    """A method of pydantic's that gives an instance of the model."""

    made: Value

    def result(self, call: ast.Call, program: "Program") -> Union:
        return one(self.made)


@record
class Instance(Value):
    cls: Class

    @property
    def truth(self) -> bool | None:
        """Only a class with no bases is sure not to inherit `__len__` or `__bool__`."""
        bases = {getattr(base, "id", None) for base in self.cls.node.bases}
        has_own_truth = "__bool__" in self.cls.bindings or "__len__" in self.cls.bindings
        return True if bases <= {"BaseModel"} and not has_own_truth else None

    def describe(self) -> str:
        return f"a {self.cls.name} object"

    def _has_known_bases(self, program: "Program") -> bool:
        return all(base in BASE_MODEL for base in program.classes.foreign_bases(self.cls))

    def has(self, name: str, program: "Program") -> bool | None:
        classes = program.classes
        if classes.member(self.cls, name) or hasattr(object, name):
            return True
        if name in _PROTOCOLS:
            decorators = [d for cls in classes.lineage(self.cls) for d in cls.node.decorator_list]
            paths = {program.names.path(getattr(decorator, "func", decorator)) for decorator in decorators}
            return False if self._has_known_bases(program) and paths <= {"dataclasses.dataclass"} else None
        if classes.is_plain_model(self.cls):
            is_declared = classes.declares(self.cls, name) or name in _MODEL_MEMBERS
            return is_declared or (None if name.startswith("_") else False)
        return None if name.startswith("__") or program.members.may_have(self.cls, name) else False

    def is_instance(self, cls: Value | type, program: "Program") -> bool | None:
        if isinstance(cls, OwnClass):
            is_structural = "typing.Protocol" in program.classes.foreign_bases(cls.cls)
            return cls.cls in program.classes.lineage(self.cls) or (None if is_structural else False)
        if getattr(cls, "path", "") in program.classes.foreign_bases(self.cls):
            return True
        if not isinstance(cls, type) or not self._has_known_bases(program):
            return None
        return False if cls in _PLAIN_TYPES or cls.__name__.endswith("Mapping") else None

    def attribute(self, name: str, program: "Program") -> Union:
        if name == "model_copy" and not program.classes.member(self.cls, name):
            return one(_Maker(self))
        return one(OwnClass(self.cls)) if name == "__class__" else program.members.of_instance(self.cls, name)

    def item(self, key: Hashable, program: "Program") -> Union:
        return NOTHING if self.has("__getitem__", program) is False else ANYTHING

    def entered(self, program: "Program") -> Union:
        methods = [
            method.function
            for name in ("__enter__", "__aenter__")
            for method in self.attribute(name, program).each(OwnFunction)
        ]
        return join(map(program.summaries.returns, methods)) if methods else ANYTHING


@record
class Super(Value):
    """`super()` in a method of a class."""

    cls: Class

    def attribute(self, name: str, program: "Program") -> Union:
        bindings = program.classes.member(self.cls, name, after=self.cls)
        return program.members.through_instance(bindings) if bindings else ANYTHING


@record
class Partial(_Object):
    """`functools.partial(function, ...)`."""

    made_at: ast.Call

    def result(self, call: ast.Call, program: "Program") -> Union:
        return program.values.called_for(program.values.of(self.made_at.args[0]), self.made_at)

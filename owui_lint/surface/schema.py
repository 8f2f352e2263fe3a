"""The JSON schema that pydantic builds for a type, with references already inlined."""

import ast
import inspect
import typing
from itertools import chain

from ..extension.base import Extension
from ..extension.settings import models
from ..extension.toolkit.annotations import (
    NOT_JSON,
    Type,
    is_dataclass,
    is_enum,
    names_in,
    read_type,
    unresolvable,
)
from ..python.scopes import Class, unpacks
from ..server import versions
from ..server.schemas import Schema
from .field_options import ALIASES, apply_option, title_of
from .json_values import enum_members, json_value, literal_schema, with_type
from .verdicts import Refused, Unknown

MAX_PARTS = 5_000
MAX_NESTING = 20

_SIMPLE: dict[object, Schema] = {
    "any": {},
    "none": {"type": "null"},
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "bool": {"type": "boolean"},
    "bytes": {"format": "binary", "type": "string"},
    "datetime.datetime": {"format": "date-time", "type": "string"},
    "datetime.date": {"format": "date", "type": "string"},
    "datetime.time": {"format": "time", "type": "string"},
    "datetime.timedelta": {"format": "duration", "type": "string"},
    "uuid.UUID": {"format": "uuid", "type": "string"},
    "pathlib.Path": {"format": "path", "type": "string"},
}
_HARMLESS_SETTINGS = {"extra", "populate_by_name", "frozen", "validate_assignment", "str_strip_whitespace"}
_ARRAY_ARGUMENTS = {"list": 1, "set": 1, "tuple": 2}  # as in `tuple[int, ...]`


class Builder:
    def __init__(self, ext: Extension) -> None:
        self.ext = ext
        self._open: list[Class] = []
        self._parts = 0

    def of(self, kind: Type) -> Schema:
        self._parts += 1
        if self._parts > MAX_PARTS or len(self._open) > MAX_NESTING:
            raise Unknown("its type is too large to follow")
        head, args = kind.head, kind.args
        if self._open and kind.metadata:
            raise Unknown("a model has Annotated metadata inside a type")
        if isinstance(head, Class):
            return self._class(head)
        if head in _SIMPLE and not args:
            return dict(_SIMPLE[head])
        if head in NOT_JSON:
            raise Refused(f"{head.removeprefix('builtins.')} has no JSON schema")
        if head == "union":
            return self._union(kind)
        if head == "literal":
            return literal_schema(self.ext, kind.literals)
        if schema := self._collection(head, args):
            return schema
        if head == "unknown":
            raise Unknown("its type cannot be read from this file")
        raise Unknown(f"its type uses {head}")

    def _collection(self, head: str, args: tuple[Type, ...]) -> Schema | None:
        if head == "tuple" and args and args[-1].head != "...":
            items = [self.of(arg) for arg in args]
            return {"maxItems": len(args), "minItems": len(args), "prefixItems": items, "type": "array"}
        if head in _ARRAY_ARGUMENTS and len(args) in (0, _ARRAY_ARGUMENTS[head]):
            array = {"items": self.of(args[0]) if args else {}, "type": "array"}
            return array | {"uniqueItems": True} if head == "set" else array
        has_plain_keys = len(args) == 2 and args[0].head in ("str", "int", "float", "any")
        if head == "dict" and (not args or has_plain_keys):
            values = self.of(args[1]) if args else {}
            return {"additionalProperties": values or True, "type": "object"}
        return None

    def _union(self, kind: Type) -> Schema:
        while not self._open and any(arg.head == "union" for arg in kind.args):
            # The server strips `Annotated`, after which one union dissolves into the other.
            members = [arg.args if arg.head == "union" else (arg,) for arg in kind.args]
            kind = Type("union", tuple(chain.from_iterable(members)))
        if len(kind.choices) > 1 and any(choice.head in NOT_JSON for choice in kind.choices):
            raise Unknown("pydantic may leave out a member of its union")
        choices: list[Schema] = []
        for choice in (*kind.choices, *([Type("none")] if kind.is_optional else [])):
            if (schema := self.of(choice)) not in choices:
                choices.append(schema)
        return choices[0] if len(choices) == 1 else {"anyOf": choices}

    def field(self, name: str, kind: Type, default: ast.expr | None) -> tuple[str, Schema, bool]:
        """A parameter or model field: its key, its schema and whether it is required."""
        call = models.field_call(self.ext, default)
        calls = [call] if call else []
        if self._open:
            calls = [*(self._metadata(item) for item in kind.metadata), *calls]
            kind = kind._replace(metadata=())
        if any(map(unpacks, calls)):
            raise Unknown("a Field takes unpacked arguments")
        options = [given for call in calls for given in call.keywords]
        if sum(given.arg in ALIASES for given in options) > 1:
            raise Unknown("a Field has more than one alias")
        schema = self.of(kind)
        is_class = len(kind.choices) == 1 and isinstance(kind.choices[0].head, Class)
        if not is_class:
            schema["title"] = title_of(name)
        for given in options:
            name = apply_option(self.ext, schema, name, kind, given)
        defaults = [*map(models.field_default, calls), None if call else models.real_default(default)]
        if value := next(filter(None, defaults), None):
            schema["default"] = json_value(self.ext, value)
        return name, schema, not value and all(map(models.is_required, calls))

    def _metadata(self, node: ast.expr) -> ast.Call:
        if call := models.field_call(self.ext, node):
            return call
        raise Unknown("a model has Annotated metadata other than Field")

    def _class(self, cls: Class) -> Schema:
        if cls in self._open:
            return {}  # The server cuts the cycle here.
        classes = self.ext.classes
        bases = classes.foreign_bases(cls)
        if any(_builds_schema(name) for owner in classes.lineage(cls) for name in owner.bindings):
            raise Unknown(f"{cls.name} builds its own schema")
        if not bases and not any(owner.node.decorator_list for owner in classes.lineage(cls)):
            raise Refused(f"{cls.name} is a plain class with no JSON schema")
        if "typing.TypedDict" in bases:
            raise Refused(f"on Python 3.11, {cls.name} needs TypedDict from typing_extensions")
        schema: Schema = {"title": cls.name}
        if docstring := ast.get_docstring(cls.node, clean=False):
            schema["description"] = inspect.cleandoc(docstring)
        if is_enum(self.ext, cls) and not cls.node.decorator_list:
            choices = [*enum_members(self.ext, cls).values()]
            return with_type(schema | {"enum": choices}, choices)
        self._open.append(cls)
        try:
            return schema | self._object(cls)
        finally:
            self._open.pop()

    def _object(self, cls: Class) -> Schema:
        ext, classes = self.ext, self.ext.classes
        bases = classes.foreign_bases(cls)
        is_typed_dict = (
            bases == ["typing_extensions.TypedDict"]
            and not cls.node.keywords
            and len(classes.lineage(cls)) == 1
        )
        is_model = models.is_model(ext, cls) and not cls.node.decorator_list
        if not (is_model or is_typed_dict or (is_dataclass(cls) and not cls.node.bases)):
            raise Unknown(f"{cls.name} has a base class or decorator from outside this file")
        if not is_model and not all(models.settings(ext, outer).is_empty for outer in self._open):
            raise Unknown(f"{cls.name} takes on the settings of the model around it")
        schema = self._configured(cls)
        found = []
        for field in models.fields(ext, cls):
            kind = read_type(ext, field.node.annotation, field.owner)
            if reason := unresolvable(ext, field.node.annotation, field.owner):
                raise Refused(f"in {cls.name}.{field.name}, {reason}")
            if is_model and len(self._open) == 1:
                self._check_order(field, kind)
            elif not any(models.is_model(ext, outer) for outer in self._open):
                self._check_names(field)
            found.append(self.field(field.name, kind, field.node.value))
        return schema | object_schema(found)

    def _check_order(self, field: models.ModelField, kind: Type) -> None:
        """The module is gone by the time that pydantic retries a name which was not defined yet."""
        if self.ext.server < versions.MODULE_UNREGISTERED:
            return
        classes = [part.head for part in kind.parts() if isinstance(part.head, Class)]
        later = next((cls for cls in classes if cls.node.lineno > field.node.lineno), None)
        # Using the model at load makes pydantic resolve the name in time.
        if later and not self.ext.index.calls("model_rebuild", "update_forward_refs", field.owner.name):
            raise Refused(f"{field.owner.name} refers to {later.name}, which is defined further down")

    def _check_names(self, field: models.ModelField) -> None:
        """Outside a model, a dataclass's annotations are first resolved when the module is gone."""
        if self.ext.server < versions.MODULE_UNREGISTERED:
            return
        own = {cls.name for cls in self._open}
        for name in names_in(field.node.annotation):
            is_imported = name in self.ext.index.module.bindings or name in typing.__all__
            if is_imported and name not in own:
                raise Refused(
                    f"{field.owner.name} is not a pydantic model, and cannot resolve {name} by then"
                )

    def _configured(self, cls: Class) -> Schema:
        options, is_complete = models.settings(self.ext, cls)
        if not is_complete or options.keys() - _HARMLESS_SETTINGS:
            raise Unknown(f"{cls.name} has settings that may change its schema")
        extra = json_value(self.ext, options["extra"]) if "extra" in options else "ignore"
        return {} if extra == "ignore" else {"additionalProperties": extra == "allow"}


def _builds_schema(method: str) -> bool:
    return method.startswith(("__", "model_")) and ("pydantic" in method or "schema" in method)


def object_schema(fields: list[tuple[str, Schema, bool]]) -> Schema:
    schema: Schema = {"properties": {name: dict(sorted(schema.items())) for name, schema, _ in fields}}
    if required := [name for name, _, is_required in fields if is_required]:
        schema["required"] = required
    return schema | {"type": "object"}

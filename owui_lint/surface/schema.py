"""The JSON schema that pydantic builds for a type, with references already inlined."""

import ast
import inspect
import re
import typing
from typing import Any

from ..analysis import literals
from ..extension import models
from ..extension.annotations import BUILTIN_FUNCTIONS, Type, read_type, unresolvable
from ..extension.base import Extension
from ..python.scopes import Class, Scope, last_name, unpacks
from ..python.source import start_of
from ..server import versions
from ..server.schemas import Schema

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
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_SCHEMALESS = {
    *("typing.Callable", "collections.abc.Callable", "typing.Awaitable", "fastapi.Request"),
    *("starlette.requests.Request", "fastapi.requests.Request", "pandas.DataFrame", "pandas.Series"),
    *(
        "numpy.ndarray",
        "PIL.Image.Image",
        "io.BytesIO",
        "io.StringIO",
        "requests.Session",
        "requests.Response",
    ),
    *("httpx.Client", "httpx.AsyncClient", "httpx.Response", "aiohttp.ClientSession", "bs4.BeautifulSoup"),
    *("builtins.Exception", "builtins.type", "sqlite3.Connection", "logging.Logger", *BUILTIN_FUNCTIONS),
}
_BOUNDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
}
_CONSTRAINTS = {
    "int": _BOUNDS,
    "float": _BOUNDS,
    "str": {"min_length": "minLength", "max_length": "maxLength", "pattern": "pattern"},
    "list": {
        "min_length": "minItems",
        "max_length": "maxItems",
        "min_items": "minItems",
        "max_items": "maxItems",
    },
    "dict": {"min_length": "minProperties", "max_length": "maxProperties"},
}
_HARMLESS_SETTINGS = {"extra", "populate_by_name", "frozen", "validate_assignment", "str_strip_whitespace"}
_ENUMS = ("enum.Enum", "enum.IntEnum", "enum.StrEnum")
_TYPED_DICTS = ("typing.TypedDict", "typing_extensions.TypedDict")


class Unknown(Exception):
    """The schema depends on something that only running the file would show."""


class Refused(Exception):
    """Pydantic has no schema for the type, so the save fails."""


def is_enum(ext: Extension, cls: Class) -> bool:
    return any(base in _ENUMS for base in ext.old_values.foreign_bases(cls))


def is_dataclass(cls: Class) -> bool:
    return [last_name(decorator) for decorator in cls.node.decorator_list] == ["dataclass"]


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
        if head in _SCHEMALESS:
            raise Refused(f"{head.removeprefix('builtins.')} has no JSON schema")
        if head == "union":
            return self._union(kind)
        if head == "literal":
            written = [value for node in kind.literals for value in self._literal_values(node)]
            choices = [value for _, value in dict.fromkeys((type(value), value) for value in written)]
            return _typed({"const": choices[0]} if len(choices) == 1 else {"enum": choices}, choices)
        if head == "tuple" and args and args[-1].head != "...":
            return {
                "maxItems": len(args),
                "minItems": len(args),
                "prefixItems": [*map(self.of, args)],
                "type": "array",
            }
        if head in ("list", "set", "tuple") and len(args) in (0, 2 if head == "tuple" else 1):
            array = {"items": self.of(args[0]) if args else {}, "type": "array"}
            return array | {"uniqueItems": True} if head == "set" else array
        if head == "dict" and (
            not args or (len(args) == 2 and args[0].head in ("str", "int", "float", "any"))
        ):
            return {"additionalProperties": (self.of(args[1]) if args else {}) or True, "type": "object"}
        raise Unknown(
            "its type cannot be read from this file" if head == "unknown" else f"its type uses {head}"
        )

    def _union(self, kind: Type) -> Schema:
        while not self._open and any(arg.head == "union" for arg in kind.args):
            # The server strips `Annotated`, after which one union dissolves into the other.
            kind = Type(
                "union",
                tuple(inner for arg in kind.args for inner in (arg.args if arg.head == "union" else [arg])),
            )
        if len(kind.choices) > 1 and any(choice.head in _SCHEMALESS for choice in kind.choices):
            raise Unknown("pydantic may leave out a member of its union")
        choices: list[Schema] = []
        for choice in (*kind.choices, *([Type("none")] if kind.is_optional else [])):
            if (schema := self.of(choice)) not in choices:
                choices.append(schema)
        return choices[0] if len(choices) == 1 else {"anyOf": choices}

    def _literal_values(self, node: ast.expr) -> list[Any]:
        if not isinstance(node, ast.Starred):
            return [_scalar(self.value(node))]
        unpacked = self.value(node.value)
        if not isinstance(unpacked, list | dict) or not unpacked:
            raise Unknown("a Literal unpacks something other than a list")
        return [_scalar(value) for value in unpacked]

    def value(self, node: ast.expr, scope: Scope | None = None) -> Any:
        """A constant as JSON."""
        values = self.ext.old_values
        member = node.value if isinstance(node, ast.Attribute) and node.attr == "value" else node
        if isinstance(member, ast.Attribute) and isinstance(cls := values.of(member.value), Class):
            if is_enum(self.ext, cls) and member.attr in (members := self._enum_members(cls)):
                return members[member.attr]
        try:
            return _as_json(literals.constant(values, node, scope))
        except literals.NotConstant:
            raise Unknown(f"the value on line {node.lineno} is computed when the file runs") from None

    def field(self, name: str, kind: Type, default: ast.expr | None) -> tuple[str, Schema, bool]:
        """A parameter or model field: its key, its schema and whether it is required."""
        call = models.field_call(self.ext, default)
        calls = [call] if call else []
        if self._open:
            calls = [*(self._metadata(item) for item in kind.metadata), *calls]
            kind = kind._replace(metadata=())
        if any(map(unpacks, calls)):
            raise Unknown("a Field takes unpacked arguments")
        if sum(given.arg in ("alias", "validation_alias") for call in calls for given in call.keywords) > 1:
            raise Unknown("a Field has more than one alias")
        schema = self.of(kind)
        if not (len(kind.choices) == 1 and isinstance(kind.choices[0].head, Class)):
            schema["title"] = name.title().replace("_", " ").strip()
        for given in (given for call in calls for given in call.keywords):
            name = self._apply(schema, name, kind, str(given.arg), given.value)
        default = next(filter(None, map(models.field_default, calls)), None) or (
            None if call else models.real_default(default)
        )
        if default:
            schema["default"] = self.value(default)
        return name, schema, not default and all(map(models.is_required, calls))

    def _metadata(self, node: ast.expr) -> ast.Call:
        if call := models.field_call(self.ext, node):
            return call
        raise Unknown("a model has Annotated metadata other than Field")

    def _apply(self, schema: Schema, name: str, kind: Type, option: str, node: ast.expr) -> str:
        """Add one argument of `Field` to the schema. Returns the field's key."""
        if option in (
            "default",
            "default_factory",
            "repr",
            "frozen",
            "strict",
            "exclude",
            "validate_default",
        ):
            return name
        if option == "validation_alias" and isinstance(node, ast.Call) and last_name(node) == "AliasChoices":
            node = node.args[0] if node.args else node
        value = self.value(node)
        constraints = _CONSTRAINTS.get(str(kind.choices[0].head), {}) if len(kind.choices) == 1 else {}
        if value is None:
            pass
        elif (
            option in ("alias", "validation_alias") and isinstance(value, str) and not value.startswith("__")
        ):
            if schema.get("title") == name.title().replace("_", " ").strip():
                schema["title"] = value.title().replace("_", " ").strip()
            return value
        elif option in ("description", "title", "examples"):
            schema[option] = value
        elif option == "json_schema_extra" and isinstance(value, dict) and not value.keys() & _STRUCTURE:
            schema.update(value)
        elif option in constraints:
            (schema["anyOf"][0] if kind.is_optional else schema)[constraints[option]] = value
        else:
            raise Unknown(f"Field({option}=...) is not modelled for this type")
        return name

    def _class(self, cls: Class) -> Schema:
        if cls in self._open:
            return {}  # The server cuts the cycle here.
        values = self.ext.old_values
        bases = values.foreign_bases(cls)
        hooks = [
            name
            for owner in values.lineage(cls)
            for name in owner.bindings
            if "pydantic" in name or "schema" in name
        ]
        if any(name.startswith(("__", "model_")) for name in hooks):
            raise Unknown(f"{cls.name} builds its own schema")
        if not bases and not any(owner.node.decorator_list for owner in values.lineage(cls)):
            raise Refused(f"{cls.name} is a plain class with no JSON schema")
        if "typing.TypedDict" in bases:
            raise Refused(f"on Python 3.11, {cls.name} needs TypedDict from typing_extensions")
        schema: Schema = {"title": cls.name}
        if docstring := ast.get_docstring(cls.node, clean=False):
            schema["description"] = inspect.cleandoc(docstring)
        if is_enum(self.ext, cls) and not cls.node.decorator_list:
            choices = [*self._enum_members(cls).values()]
            return _typed(schema | {"enum": choices}, choices)
        self._open.append(cls)
        try:
            return schema | self._object(cls)
        finally:
            self._open.pop()

    def _enum_members(self, cls: Class) -> dict[str, Any]:
        members: dict[str, Any] = {}
        assignments: list[ast.Assign | ast.AnnAssign] = [*cls.all(ast.Assign), *cls.all(ast.AnnAssign)]
        for node in sorted(assignments, key=start_of):
            name = last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            if not node.value or not name or name.startswith("_") or isinstance(node.value, ast.Attribute):
                raise Unknown(f"the members of {cls.name} cannot be listed")
            if self.ext.old_values.path(node.value) != "enum.auto()":
                members[name] = _scalar(self.value(node.value))
            elif "enum.StrEnum" in self.ext.old_values.foreign_bases(cls):
                members[name] = name.lower()
            elif all(type(value) is int for value in members.values()) and len(cls.node.bases) == 1:
                members[name] = max(members.values(), default=0) + 1
            else:
                raise Unknown(f"the values of {cls.name} are computed")
        if not members or cls.bindings.keys() & {"__new__", "__init__", "_generate_next_value_"}:
            raise Unknown(f"the values of {cls.name} are computed")
        return members

    def _object(self, cls: Class) -> Schema:
        ext, values = self.ext, self.ext.old_values
        bases = values.foreign_bases(cls)
        is_typed_dict = bases == [_TYPED_DICTS[1]] and not cls.node.keywords and len(values.lineage(cls)) == 1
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
        later = [
            p.head
            for p in kind.parts()
            if isinstance(p.head, Class) and p.head.node.lineno > field.node.lineno
        ]
        if later and self.ext.server >= versions.MODULE_UNREGISTERED:
            if self.ext.index.calls("model_rebuild", "update_forward_refs") or self.ext.index.calls(
                field.owner.name
            ):
                return
            raise Refused(f"{field.owner.name} refers to {later[0].name}, which is defined further down")

    def _check_names(self, field: models.ModelField) -> None:
        """Outside a model, a dataclass's annotations are first resolved when the module is gone."""
        if self.ext.server < versions.MODULE_UNREGISTERED:
            return
        own = {cls.name for cls in self._open}
        for name in re.findall(r"(?<![\w.])[^\W\d]\w*", self.ext.source.segment(field.node.annotation)):
            is_imported = name in self.ext.index.module.bindings or name in typing.__all__
            if is_imported and name not in own:
                raise Refused(
                    f"{field.owner.name} is not a pydantic model, and cannot resolve {name} by then"
                )

    def _configured(self, cls: Class) -> Schema:
        options, is_complete = models.settings(self.ext, cls)
        if not is_complete or options.keys() - _HARMLESS_SETTINGS:
            raise Unknown(f"{cls.name} has settings that may change its schema")
        extra = self.value(options["extra"]) if "extra" in options else "ignore"
        return {} if extra == "ignore" else {"additionalProperties": extra == "allow"}


_STRUCTURE = {"properties", "items", "anyOf", "$ref"}


def object_schema(fields: list[tuple[str, Schema, bool]]) -> Schema:
    schema: Schema = {"properties": {name: dict(sorted(schema.items())) for name, schema, _ in fields}}
    if required := [name for name, _, is_required in fields if is_required]:
        schema["required"] = required
    return schema | {"type": "object"}


def _scalar(value: Any) -> Any:
    if type(value) not in _JSON_TYPES:
        raise Unknown("a Literal or enum holds more than plain values")
    return value


def _typed(schema: Schema, choices: list[Any]) -> Schema:
    kinds = {type(choice) for choice in choices}
    return schema | {"type": _JSON_TYPES[kinds.pop()]} if len(kinds) == 1 else schema


def _as_json(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, dict) and "$ref" not in value:
        return {key: _as_json(item) for key, item in value.items()}
    if type(value) not in _JSON_TYPES or (isinstance(value, int | float) and not abs(value) < 1e300):
        raise literals.NotConstant
    return value

"""A spec as text for people."""

import inspect
import json

from ..server.schemas import Schema

NO_DESCRIPTION = "(no description)"


def describe(spec: Schema) -> list[str]:
    parameters = spec["parameters"]
    signature = ", ".join(_parameter(name, parameters) for name in parameters["properties"])
    text = inspect.cleandoc(spec["description"]).strip()
    lines = [f"{spec['name']}({signature})"]
    lines += [
        f"    {line}".rstrip()
        for line in (NO_DESCRIPTION if text in ("", spec["name"]) else text).split("\n")
    ]
    return lines + _fields(parameters, "    ")


def _fields(schema: Schema, indent: str) -> list[str]:
    lines = []
    for name, field in schema.get("properties", {}).items():
        first, *rest = str(field.get("description") or NO_DESCRIPTION).split("\n")
        lines += [f"{indent}- {name}: {first}", *(f"{indent}  {line}" for line in rest)]
        inner = field.get("items", field)
        lines += _fields(inner, f"{indent}    ")
    return lines


def _parameter(name: str, parameters: Schema) -> str:
    schema = parameters["properties"][name]
    mark = "" if name in parameters.get("required", ()) else "?"
    default = f" = {_json(schema['default'])}" if "default" in schema else ""
    return f"{name}{mark}: {_type(schema)}{default}"


def _type(schema: Schema) -> str:
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return " | ".join(map(_json, schema.get("enum") or [schema.get("const")]))
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type, schema['prefixItems']))}]"
    if "items" in schema:
        return f"array[{_type(schema['items'])}]"
    return str(schema.get("type", "any"))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

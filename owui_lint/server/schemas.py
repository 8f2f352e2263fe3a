"""What the server does to pydantic's JSON schema before it sends it."""

from typing import Any

from . import versions

Schema = dict[str, Any]

# From the first of these releases up to the second, each chat reads the `type` of every parameter.
TYPE_DEMANDED = (0, 5, 8)
TYPE_OPTIONAL = (0, 6, 11)


def demands_type(server: versions.Version) -> bool:
    return TYPE_DEMANDED <= server < TYPE_OPTIONAL


def as_sent(schema: Schema, server: versions.Version) -> Schema:
    untitled = _without_titles(schema)
    return _cleaned(untitled) if server >= versions.SCHEMAS_CLEANED else untitled


def _without_titles(schema: Schema, parent_key: str = "") -> Schema:
    """Titles inside lists, such as `anyOf`, survive on the server too."""
    return {
        key: _without_titles(value, key) if isinstance(value, dict) else value
        for key, value in schema.items()
        if key != "title" or (parent_key == "properties" and isinstance(value, dict))
    }


def _cleaned(original: Schema) -> Schema:
    schema = dict(original)
    if "anyOf" in schema:
        choices = [choice for choice in schema.pop("anyOf") if choice.get("type") != "null"]
        schema |= choices[0] if len(choices) == 1 else {"anyOf": choices}
    if schema.get("default", ...) is None:
        del schema["default"]
    if not schema.keys() & {"type", "anyOf", "properties"}:
        schema["type"] = "string"
    if "properties" in schema:
        schema["properties"] = {name: _cleaned(value) for name, value in schema["properties"].items()}
    if isinstance(schema.get("items"), dict):
        schema["items"] = _cleaned(schema["items"])
    return schema

"""The keys of the dicts that a function of the server builds, read from its source."""

import ast
from collections.abc import Iterator

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def items_of(definition: Definition, value: ast.expr) -> dict[str, ast.expr]:
    """The keys of a dict that is built in a definition, each with the expression that gives its value."""
    if isinstance(value, ast.IfExp):
        return items_of(definition, value.body)
    if isinstance(value, ast.Name):
        return variable_items(definition, value.id, value.lineno)
    if not isinstance(value, ast.Dict):
        return {}
    items: dict[str, ast.expr] = {}
    for key, item in zip(value.keys, value.values, strict=True):
        if key is None:
            items |= items_of(definition, item)
        elif isinstance(item, ast.Name):
            items[key_text(key)] = last_value(definition, item.id, item.lineno, item)
        else:
            items[key_text(key)] = item
    return items


def variable_items(definition: Definition, name: str, line: int) -> dict[str, ast.expr]:
    literal = last_value(definition, name, line)
    items = items_of(definition, literal) if not isinstance(literal, ast.Name) else {}
    for owner, key, value in _stores(definition):
        if owner == name and value.lineno < line:
            items[key] = value
    return items


def all_items(definitions: list[Definition]) -> dict[str, ast.expr]:
    items: dict[str, ast.expr] = {}
    for definition in definitions:
        for node in ast.walk(definition):
            if isinstance(node, ast.Dict):
                items |= items_of(definition, node)
        items |= {key: value for _, key, value in _stores(definition)}
    return items


def _stores(definition: Definition) -> Iterator[tuple[str, str, ast.expr]]:
    """Each `variable["key"] = value`."""
    for node in ast.walk(definition):
        match node:
            case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=owner), slice=key)]) if key_text(key):
                yield owner, key_text(key), node.value


def last_value(definition: Definition, name: str, line: int, default: ast.expr | None = None) -> ast.expr:
    earlier = [value for value in assigned_to(definition, name) if (value.end_lineno or 0) < line]
    return earlier[-1] if earlier else default or ast.Dict([], [])


def assigned_to(definition: Definition, name: str) -> list[ast.expr]:
    assignments = [node for node in ast.walk(definition) if isinstance(node, ast.Assign)]
    values = [node.value for node in assignments if ast.unparse(node.targets[0]) == name]
    return sorted(values, key=lambda value: value.lineno)


def calls_in(definition: Definition, name: str) -> Iterator[ast.Call]:
    for node in ast.walk(definition):
        match node:
            case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called)) if called == name:
                yield node


def unpacked(literal: ast.Dict) -> list[ast.expr]:
    return [value for key, value in zip(literal.keys, literal.values, strict=True) if key is None]


def key_text(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

"""Names that modules file in shared places: `app.state`, its settings, and the keys of `Config`."""

import ast
from collections.abc import Iterator

from ..entries import APP_SETTINGS, APP_STATE, CONFIG_KEYS, VALUE, Entry, Names
from .syntax import FunctionNode, called_name, dotted, text_of

# Only a module whose text has one of these can add to the registry.
SIGNS = {
    APP_STATE: (
        rb"app\.state\.\w+ *(:.*)?=[^=]",
        rb"setattr\(\s*[\w.]*app\.state",
        rb"await [\w.]*app\.state\.\w+\(",
    ),
    APP_SETTINGS: (rb"(?m)^app\.state\.config\.\w+ *=",),
    CONFIG_KEYS: (rb"DEFAULT_CONFIG = ", rb"Config\.upsert\("),
}


def read_registry(registry: str, tree: ast.Module) -> Names:
    """What one module adds to a registry."""
    if registry == APP_STATE:
        return _state(tree)
    return dict(_settings(tree) if registry == APP_SETTINGS else _config_keys(tree))


def _state(tree: ast.Module) -> Names:
    """A function in `app.state` is a coroutine function if the server awaits it."""
    assigned: list[str | None] = []
    awaited = []
    setters = set()  # functions that set the attribute which their caller names
    for statement in tree.body:
        for node in ast.walk(statement):
            match node:
                case ast.Attribute(value=owner, ctx=ast.Store()) if _is_state(owner):
                    assigned.append(node.attr)
                case ast.Await(ast.Call(ast.Attribute(value=owner, attr=attribute))) if _is_state(owner):
                    awaited.append(attribute)
                case ast.Call(ast.Name("setattr"), [owner, name, _]) if _is_state(owner):
                    assigned.append(text_of(name))
                    if not text_of(name) and isinstance(statement, FunctionNode):
                        setters.add(statement.name)
    for node in ast.walk(tree) if setters else []:
        if isinstance(node, ast.Call) and called_name(node) in setters:
            assigned += map(text_of, node.args)
    return dict.fromkeys(filter(None, assigned), VALUE) | dict.fromkeys(awaited, Entry("async"))


def _is_state(node: ast.expr) -> bool:
    return dotted(node).endswith(APP_STATE)


def _settings(tree: ast.Module) -> Iterator[tuple[str, Entry]]:
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Attribute(value=owner, attr=name)]) if dotted(owner) == APP_SETTINGS:
                yield name, Entry("key", dotted(statement.value))


def _config_keys(tree: ast.Module) -> Iterator[tuple[str, Entry]]:
    for node in ast.walk(tree):
        match node:
            case ast.Assign(
                targets=[ast.Name(id="DEFAULT_CONFIG")], value=ast.Dict(keys=keys, values=values)
            ):
                defaults = {
                    text_of(key) or "": dotted(value) for key, value in zip(keys, values, strict=True)
                }
                if any("." in key for key in defaults):  # Older releases have a nested dict of this name.
                    yield from ((key, Entry("key", default)) for key, default in defaults.items() if key)
            case ast.Call(args=[ast.Dict(keys=keys)]) if called_name(node) == "Config.upsert":
                yield from ((key, Entry("key")) for key in map(text_of, keys) if key)

"""Where a file reads the server's settings and `app.state`."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..python.imports import Import
from ..python.library import Imported
from ..python.scopes import Routine, keyword
from ..python.source import start_of
from ..python.uses import How, in_source_order
from ..python.value import UNKNOWN
from ..server import api, config_keys, table, versions
from .base import Extension, cached
from .internals import ServerCall, accesses, server_calls, server_imports, server_objects, server_uses
from .server_values import APP

_REQUESTS = ("fastapi.", "starlette.", f"{api.PACKAGE}.")


class Setting(NamedTuple):
    """One setting that is read or assigned in the old way."""

    node: ast.expr  # `config.NAME`, `getattr(config, "NAME", ...)` or `NAME.value`
    name: str
    key: str | None


class OldSettings(NamedTuple):
    """An expression that 0.10.0 broke, with the settings that are taken from it."""

    node: ast.expr
    what: str
    settings: list[Setting]
    has_other_uses: bool = False
    is_silent: bool = False  # whether it gives a default, and raises nothing


def is_app_state(ext: Extension, node: ast.expr) -> bool:
    values = ext.values.of(node).without_none
    paths = [value.path for value in values.each(Imported)]
    if paths:
        return all(_is_state_path(path) for path in paths)
    # In a helper whose callers cannot be followed, only a request has `.app.state`.
    origins = ext.origins.of(node) if UNKNOWN in values else []
    return bool(origins) and all(_is_spelt_as_state(ext, origin) for origin in origins)


def _is_state_path(path: str) -> bool:
    return path == f"{APP}.state" or (path.startswith(_REQUESTS) and path.endswith("Request().app.state"))


def _is_spelt_as_state(ext: Extension, node: ast.AST) -> bool:
    match node:
        case ast.Attribute(attr="state", value=ast.Attribute(attr="app", value=request)):
            return ext.values.of(request).only is UNKNOWN
    return False


def _taken_from_state(ext: Extension, states: list[ast.expr]) -> Iterator[tuple[ast.expr, str]]:
    for state in states:
        for use in sorted(ext.graph.uses(state), key=in_source_order):
            name = _attribute_name(ext, use.node, use.site) if not use.is_nested else None
            if name and isinstance(use.site, ast.expr):
                yield use.site, name


@cached
def state_accesses(ext: Extension) -> list[tuple[ast.expr, str]]:
    """Each `app.state.name` and `getattr(app.state, "name")`, with the name."""
    spelt: list[ast.expr] = [*ext.index.attributes.get("state", ())]
    spelt += [
        call for call in ext.index.calls("getattr") if _asked_name(ext, call, literally=True) == "state"
    ]
    states = [node for node in spelt if getattr(getattr(node, "value", None), "id", "") != "self"]
    return list(dict.fromkeys(_taken_from_state(ext, [node for node in states if is_app_state(ext, node)])))


def _asked_name(ext: Extension, call: ast.Call, literally: bool = False) -> str | None:
    if len(call.args) < 2 or (literally and not isinstance(call.args[1], ast.Constant)):
        return None
    return ext.values.of(call.args[1]).text


def _attribute_name(ext: Extension, owner: ast.AST, site: ast.AST) -> str | None:
    """The attribute that the code around an expression takes from it."""
    if isinstance(site, ast.Attribute):
        return site.attr
    is_getattr = isinstance(site, ast.Call) and ext.names.path(site.func) == "builtins.getattr"
    return (
        _asked_name(ext, site)
        if is_getattr and isinstance(site, ast.Call) and site.args[0] is owner
        else None
    )


def has_default(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and len(node.args) > 2


@cached
def old_settings(ext: Extension) -> list[OldSettings]:
    if ext.server < versions.APP_CONFIG_REMOVED:
        return []
    holders = [node for node, name in state_accesses(ext) if name == "config"]
    if any(isinstance(getattr(node, "ctx", None), ast.Store) for node in holders):
        holders = []  # The file brings its own.
    return [*(_app_config(ext, node) for node in holders), *_unwrapped_settings(ext)]


def _app_config(ext: Extension, holder: ast.expr) -> OldSettings:
    settings, has_other_uses = [], False
    for use in sorted(ext.graph.uses(holder), key=in_source_order):
        name = None if use.is_nested else _attribute_name(ext, use.node, use.site)
        if name and isinstance(use.site, ast.expr):
            settings.append(Setting(use.site, name, config_keys.key_of_attribute(name, ext.server)))
        else:
            has_other_uses = True
    return OldSettings(holder, "app.state.config", settings, has_other_uses, has_default(holder))


def _unwrapped_settings(ext: Extension) -> Iterator[OldSettings]:
    if "value" not in ext.index.attributes:
        return
    last_wrapped = table.previous(versions.APP_CONFIG_REMOVED)
    for node, member in accesses(ext):
        owner = member.owner
        if node.attr == "value" and owner.symbol.kind == "value":
            if api.lookup(owner.path, last_wrapped).kind == "setting":
                key = config_keys.key_of_variable(owner.symbol.name, ext.server)
                yield OldSettings(node, f"{owner.label}.value", [Setting(node, owner.label, key)])


def _config_calls(ext: Extension, *methods: str) -> list[ServerCall]:
    paths = [f"{config_keys.CONFIG}.{method}" for method in methods]
    return [call for call in server_calls(ext) if call.callee.symbol.path in paths]


@cached
def _new_reads(ext: Extension) -> list[ast.AST]:
    """Where the file imports or calls `Config`, or calls a function of its own that does."""
    calls = _config_calls(ext, "get", "get_many", "get_namespace", "get_all", "upsert")
    places: list[ast.AST] = [call.call for call in calls]
    places += [imported.statement for imported in server_imports(ext) if _is_config(imported)]
    functions = {scope for place in places if isinstance(scope := ext.index.scope_of(place), Routine)}
    return [*places, *(site.call for function in functions for site in ext.reach.sites_of(function))]


def is_fallback(ext: Extension, old: OldSettings) -> bool:
    """Whether the function tries the new way too, and is written to get by with either."""
    scope, guards = ext.index.scope_of(old.node), ext.guards
    others = [place for place in _new_reads(ext) if ext.index.scope_of(place) is scope]
    if others and guards.catcher(old.node, "AttributeError"):
        return True
    # The new way may have returned by then.
    return any(
        not guards.is_unconditional(place) and start_of(place) < start_of(old.node) for place in others
    )


def _is_config(imported: Import) -> bool:
    return imported.path.startswith(config_keys.CONFIG.rpartition(".")[0])


def imports_config(ext: Extension) -> bool:
    return any(map(_is_config, server_imports(ext)))


@cached
def keys_read(ext: Extension) -> list[tuple[ast.Call, ast.expr, str]]:
    """The calls of `Config.get` and `get_many`, with each argument that is one known key, and that key."""
    found = []
    for call in _config_calls(ext, "get", "get_many"):
        arguments = call.site.args[:1] if call.callee.path.endswith(".get") else call.site.args
        for node in filter(None, [*arguments, keyword(call.call, "key")]):
            if (key := ext.values.of(node).text) is not None:
                found.append((call.call, node, key))
    return found


def is_second_choice(ext: Extension, call: ast.Call, right_key: str | None) -> bool:
    """Whether the function asks for the right key too, and takes whichever has a value."""
    scope = ext.index.scope_of(call)
    others = [
        other for other, _, key in keys_read(ext) if key == right_key and ext.index.scope_of(other) is scope
    ]
    return any(other is call or not all(map(ext.guards.is_unconditional, (call, other))) for other in others)


def may_store_key(ext: Extension, key: str) -> bool:
    for call in _config_calls(ext, "upsert", "seed_defaults"):
        written = ext.containers.written_dict(call.site.args[0]) if call.site.args else None
        if written is None or key in written:
            return True
    return False


def log_levels_read(ext: Extension) -> Iterator[tuple[ast.Subscript, str]]:
    """Each `SRC_LOG_LEVELS["NAME"]` that the target has no entry for, unless the file adds or tests any."""
    reads = []
    for use in server_uses(ext):
        assert isinstance(use.node, ast.expr)
        dicts = [value for value in server_objects(ext.values.of(use.node)) if value.symbol.kind == "dict"]
        if not dicts:
            continue
        site = use.site
        is_read = use.how is How.ITEM and isinstance(site, ast.Subscript) and isinstance(site.ctx, ast.Load)
        if is_read and isinstance(site, ast.Subscript):
            key = ext.values.of(site.slice).text
            reads += [(site, key)] if key and key not in dicts[0].symbol.entry.keys else []
        elif use.how in (How.ITEM, How.COMPARED) or getattr(site, "attr", "") in ("update", "setdefault"):
            return
    yield from reads


def is_asked_for(ext: Extension, name: str) -> bool:
    """Whether the file tests for an attribute of that name, or sets one, by way of its name as text."""
    calls = ext.index.calls("hasattr", "setattr")
    return any(_asked_name(ext, call) == name for call in calls)

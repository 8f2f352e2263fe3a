"""Where a file reads the server's settings, in the old way or by their keys."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...python.following.uses import How
from ...python.imports import Import
from ...python.scopes import Routine, keyword
from ...python.source import start_of
from ...server import api, config_keys, table, versions
from ..base import Extension, cached
from .app_state import attributes_taken, has_default, state_accesses
from .internals import ServerCall, accesses, server_calls, server_imports, server_objects, server_uses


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


@cached
def old_settings(ext: Extension) -> list[OldSettings]:
    if ext.server < versions.APP_CONFIG_REMOVED:
        return []
    holders = [node for node, name in state_accesses(ext) if name == "config"]
    if any(isinstance(getattr(node, "ctx", None), ast.Store) for node in holders):
        holders = []  # The file brings its own.
    return [*(_app_config(ext, node) for node in holders), *_unwrapped_settings(ext)]


def _app_config(ext: Extension, holder: ast.expr) -> OldSettings:
    taken = attributes_taken(ext, holder)
    settings = [Setting(node, name, config_keys.key_of_attribute(name, ext.server)) for node, name in taken]
    has_other_uses = len(ext.graph.uses(holder)) > len(taken)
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
    # The new way may have returned by then, from a branch or a `try` of its own.
    earlier = [place for place in others if start_of(place) < start_of(old.node)]
    return any(_conditions(ext, place) - _conditions(ext, old.node) for place in earlier)


def _conditions(ext: Extension, node: ast.AST) -> set[object]:
    """The guards that hold at a node, and what would catch its errors."""
    return set(filter(None, [*ext.guards.at(node), ext.guards.catcher(node, "ImportError")]))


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
    return any(other is call or _conditions(ext, other) != _conditions(ext, call) for other in others)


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

"""The keys under which `Config` stores the server's settings, and the older names of those settings."""

from difflib import get_close_matches
from functools import cache

from . import table
from .entries import APP_SETTINGS, CONFIG_KEYS, PACKAGE
from .versions import Version

CONFIG = f"{PACKAGE}.models.config.Config"
SETTINGS_MODULE = f"{PACKAGE}.config"


@cache
def keys(server: Version) -> dict[str, str]:
    """Each key that the server may have, with the variable of `open_webui.config` that holds its default."""
    registries = (table.names(CONFIG_KEYS, release) for release in table.stand_ins(server))
    return {key: entry.target for names in registries for key, entry in names.items() if key}


def key_of_variable(variable: str, server: Version) -> str | None:
    """The key for a name of `open_webui.config`."""
    holders = [key for key, default in keys(server).items() if default == variable]
    if len(holders) == 1:
        return holders[0]
    old_key = _last_target(SETTINGS_MODULE, variable, "setting", server)
    return old_key if old_key in keys(server) else None


def key_of_attribute(name: str, server: Version) -> str | None:
    """The key for what was `app.state.config.NAME`."""
    return key_of_variable(_last_target(APP_SETTINGS, name, "key", server) or name, server)


def is_unknown(key: str, server: Version) -> bool:
    return bool(keys(server)) and key not in keys(server)


def has_servers_prefix(key: str, server: Version) -> bool:
    prefix, dot, _ = key.partition(".")
    return any(known.startswith(prefix + dot) for known in keys(server)) if dot else False


def successor(name: str, server: Version) -> str | None:
    """The key for an old name: an earlier key, a variable, or an attribute of `app.state.config`."""
    return renamed_key(name, server) or key_of_attribute(name, server)


def nearest(key: str, server: Version) -> str | None:
    """The one key that differs by no more than a slip of the hand."""
    matches = get_close_matches(key[:100], keys(server), 2, 0.93)
    return matches[0] if len(matches) == 1 else None


def renamed_key(old_key: str, server: Version) -> str | None:
    """Today's key for one that an earlier release had."""
    variable = _last_target(CONFIG_KEYS, old_key, "key", server) or _setting_variables(server).get(old_key)
    return key_of_variable(variable, server) if variable else None


def _last_target(module: str, name: str, kind: str, server: Version) -> str | None:
    entries = (table.entry(module, name, release) for release in table.earlier(server))
    return next((entry.target for entry in entries if entry and entry.kind == kind), None)


@cache
def _setting_variables(server: Version) -> dict[str, str]:
    """The variable behind each key, in the last release whose settings were objects."""
    for release in table.earlier(server):
        if table.entry(APP_SETTINGS, "", release):
            entries = table.names(SETTINGS_MODULE, release).items()
            return {entry.target: name for name, entry in entries if entry.kind == "setting"}
    return {}

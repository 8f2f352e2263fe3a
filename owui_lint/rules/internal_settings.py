"""OWU8xx: the server's settings, judged for the target release."""

from ..extension.base import Extension
from ..extension.server_use.release_guards import is_adaptive
from ..extension.server_use.server_settings import (
    imports_config,
    is_fallback,
    is_second_choice,
    keys_read,
    log_levels_read,
    may_store_key,
    old_settings,
)
from ..findings import Hit, Outcome
from ..plans.server_settings import default_log_level, rename_key, use_config
from ..server import config_keys
from ..server.versions import show
from .base import ERROR, Hits, outcome_of_error, quoted, rule


@rule("OWU805", ERROR)
def removed_config(ext: Extension) -> Hits:
    '''The code reads settings in the way that 0.10.0 removed.

    `app.state.config` is gone, and the names in `open_webui.config` are plain start-up values with no
    `.value`. The current value is `await Config.get(key)`, from `open_webui.models.config`; the message
    names the key. `getattr(app.state, "config", None)` raises nothing, but never gives the setting again,
    and is reported in a file that does not use `Config` as well.

    Fix: rewrites each read to `await Config.get(key)` and each assignment to `await Config.upsert(...)`,
    makes the function and its callers async, and raises the header. Unsafe, as older servers have no
    `Config`.

    Example:
    +   from open_webui.models.config import Config
    +
        class Tools:
            async def address(self, __request__=None) -> str:
                """Tell the server's address."""
    -           return f"At {__request__.app.state.config.WEBUI_URL}"
    +           return f"At {await Config.get('webui.url')}"
    '''
    for old in old_settings(ext):
        scope = ext.index.scope_of(old.node)
        if is_fallback(ext, old):
            continue
        if is_adaptive(ext, old.node, ext.server) or not ext.guards.can_run(old.node):
            continue
        keys = list(dict.fromkeys(setting.key for setting in old.settings if setting.key))
        if old.is_silent and (imports_config(ext) or not keys):
            continue
        outcome = Outcome.SETTING_LOST if old.is_silent else outcome_of_error(ext, old.node)
        effects = {
            Outcome.SETTING_LOST: "the default always wins",
            Outcome.RAISES: "this raises AttributeError",
        }
        reads = (
            " and ".join(f"'await Config.get(\"{key}\")'" for key in keys[:3]) or "'await Config.get(key)'"
        )
        remedy = f"use {reads} from open_webui.models.config"
        problem = f"{old.what} was removed in 0.10.0"
        yield Hit(
            old.node, problem, outcome, remedy, use_config(ext, old), effects.get(outcome), (scope, *keys)
        )


@rule("OWU811", ERROR)
def unknown_config_key(ext: Extension) -> Hits:
    '''`Config` is asked for a key that the target release does not have.

    It then gives `None`, or the call's default, without a word. The name of the environment variable is not
    the key, and 0.10.0 renamed many keys. A key that the file stores itself is not reported, nor one outside
    the server's own prefixes, which may be another extension's.

    Fix: writes the key that took the name's place. Unsafe, as the code then acts on the setting.

    Example:
        from open_webui.models.config import Config

        class Tools:
            async def is_open(self) -> str:
                """Say whether anyone may sign up."""
    -           return str(await Config.get("ENABLE_SIGNUP"))
    +           return str(await Config.get("ui.enable_signup"))
    '''
    for call, node, key in keys_read(ext):
        if not config_keys.is_unknown(key, ext.server) or may_store_key(ext, key):
            continue
        successor = config_keys.successor(key, ext.server)
        meant = successor or config_keys.nearest(key, ext.server)
        if not meant and not config_keys.has_servers_prefix(key, ext.server):
            continue
        if not is_adaptive(ext, call, ext.server) and not is_second_choice(ext, call, meant):
            problem = f"in {show(ext.server)}, Config has no key {quoted(key)}"
            remedy = f"use '{meant}'" if meant else "use a key of DEFAULT_CONFIG in open_webui/config.py"
            fix = rename_key(ext, node, successor) if successor else None
            yield Hit(node, problem, Outcome.WRONG_VALUE, remedy, fix, "the setting is never read")


@rule("OWU812", ERROR)
def missing_log_level(ext: Extension) -> Hits:
    """`SRC_LOG_LEVELS` is asked for an entry that the target release does not have.

    Current releases keep the name, but the dict is empty.

    Fix: falls back on `GLOBAL_LOG_LEVEL`, which was each entry's default. Safe.

    Example:
        import logging

    -   from open_webui.env import SRC_LOG_LEVELS
    +   from open_webui.env import GLOBAL_LOG_LEVEL, SRC_LOG_LEVELS

    -   logging.getLogger("clock").setLevel(SRC_LOG_LEVELS["MAIN"])
    +   logging.getLogger("clock").setLevel(SRC_LOG_LEVELS.get("MAIN", GLOBAL_LOG_LEVEL))

        class Pipe:
            async def pipe(self, body: dict):
                return "noon"
    """
    for node, key in log_levels_read(ext):
        if is_adaptive(ext, node, ext.server, ("KeyError",)):
            continue
        outcome = outcome_of_error(ext, node)
        problem = f"in {show(ext.server)}, SRC_LOG_LEVELS has no entry {quoted(key)}"
        remedy = f"write SRC_LOG_LEVELS.get({quoted(key)}, GLOBAL_LOG_LEVEL)"
        effect = "this raises KeyError" if outcome is Outcome.RAISES else None
        yield Hit(node, problem, outcome, remedy, default_log_level(ext, node), effect)

"""OWU8xx: uses of the server's own code, judged for the target release."""

import ast
from collections.abc import Iterator

from ..analysis import awaits
from ..extension.base import Extension, cached
from ..extension.internals import Use, is_adaptive, is_optional_import, server_imports, server_uses
from ..findings import OldHit
from ..plans import coroutines
from ..plans.imports import breaks_older, move_import, required_version
from ..python.imports import Import
from ..python.scopes import last_name, unpacks
from ..python.source import start_of
from ..server import api, frontmatter, loader, moves, table, versions
from ..server.versions import Version, show
from .base import ERROR, WARNING, Hits, listed, nearest, quoted, rule
from .outcomes import failure


def _short(path: str) -> str:
    """`Users.get_user_by_id` or `upload_file`."""
    *_, owner, name = path.split(".")
    return f"{owner}.{name}" if owner[:1].isupper() else name


def _history(path: str, server: Version) -> str:
    if removed := api.since(path, server):
        home = moves.new_home(path, server)
        return f"was removed in {show(removed)}" + (f" and is now in {home.module}" if home else "")
    added = api.arrival(path, server)
    return f"arrives only in {show(added)}" if added else f"does not exist in {show(server)}"


def _asked_for(imported: Import) -> str:
    return imported.path.removesuffix(".*")


@cached
def _missing_imports(ext: Extension) -> list[Import]:
    return [i for i in server_imports(ext) if api.lookup(_asked_for(i), ext.server).kind == api.MISSING]


@cached
def _uses(ext: Extension) -> list[Use]:
    """A name that moved is judged in its new home, so that mending the import uncovers nothing."""
    moved = {
        f"{i.path}.": f"{home.module}.{i.path.rpartition('.')[2]}."
        for i in _missing_imports(ext)
        if (home := moves.new_home(i.path, ext.server)) and not is_optional_import(ext, i)
    }

    def follow(use: Use) -> Use:
        old = next((prefix for prefix in moved if f"{use.path}.".startswith(prefix)), None)
        return use._replace(path=f"{use.path}.".replace(old, moved[old], 1)[:-1]) if old else use

    return [*map(follow, server_uses(ext))]


@rule("OWU801", ERROR)
def missing_internal(ext: Extension) -> Hits:
    '''The target release lacks a module, name or method that the file uses.

    The server's own code is no stable interface. The message names the release that removed it, and where
    it went. Its methods and calls are then judged in the new module. Code under `try`/`except ImportError`,
    `hasattr` or a version check is not reported.

    Fix: imports a name from its new module. Safe if it is unchanged there and the header does not admit a
    server from before the move; otherwise unsafe.

    Example:
    -   from open_webui.apps.webui.models.users import Users
    +   from open_webui.models.users import Users

        class Tools:
            async def count(self) -> int:
                """Count the users."""
                return await Users.get_num_users()
    '''
    modules_reported = set()
    for imported in _missing_imports(ext):
        statement, path = imported.statement, _asked_for(imported)
        written = getattr(statement, "module", None) or ""
        is_rewritten = isinstance(statement, ast.ImportFrom) and written != imported.module
        if is_rewritten and written.partition(".")[0] not in loader.REWRITTEN_PACKAGES:
            continue  # OWU003
        has_module = api.exists(imported.module, ext.server)
        home = moves.new_home(path, ext.server)
        if is_optional_import(ext, imported) or (statement in modules_reported and not home):
            continue
        if not has_module and not home:
            modules_reported.add(statement)
            path = imported.module
        cause = f"the server reads 'from {written}' as its own package, and " if is_rewritten else ""
        remedy = (
            "import it from there"
            if home
            else "copy the code into this file"
            if is_rewritten
            else "use what this release offers"
        )
        message = (
            f"{cause}{quoted(path)} {_history(path, ext.server)}, so {failure(ext, statement)}; {remedy}"
        )
        yield OldHit(
            statement if path == imported.module else imported.alias, message, move_import(ext, imported)
        )
    missing_at_import = tuple(f"{imported.bound_path}." for imported in _missing_imports(ext))
    reported = set()
    for use in sorted(_uses(ext), key=lambda use: start_of(use.node)):
        symbol = api.lookup(use.path, ext.server)
        if (
            symbol.kind != api.MISSING
            or symbol.path != use.path
            or f"{use.path}.".startswith(missing_at_import)
        ):
            continue
        if (
            isinstance(use.node, ast.Attribute)
            and use.path not in reported
            and not is_adaptive(ext, use.node)
        ):
            if ext.index.stores(use.node.attr) or ext.mentions_text(use.node.attr):
                continue  # The file adds it, or asks for it by name.
            reported.add(use.path)
            message = (
                f"{quoted(_short(use.path))} {_history(use.path, ext.server)}, so this raises AttributeError"
            )
            yield OldHit(use.node, f"{message}; {_similar(ext, use)}")


def _similar(ext: Extension, use: Use) -> str:
    owner, _, name = use.path.rpartition(".")
    symbol = api.lookup(owner, ext.server)
    module = symbol.path if symbol.kind == "module" else symbol.path.rpartition(".")[0]
    names = {key.rpartition(".")[2] for key in table.histories(module)}
    # However alike they look, `delete_memory_by_id` is no stand-in for `update_memory_by_id`.
    verb = name.partition("_")[0]
    alike = [n for n in names if n and ("_" not in name or n.startswith(f"{verb}_"))]
    meant = nearest(name, [n for n in alike if api.exists(f"{owner}.{n}", ext.server)], 0.7)
    return f"did you mean '{meant}'?" if meant else "use what this release offers"


def _calls(ext: Extension, kind: str) -> Iterator[tuple[Use, ast.Call, api.Symbol]]:
    for use in _uses(ext):
        if use.call and (symbol := api.lookup(use.path, ext.server)).kind == kind:
            yield use, use.call, symbol


def _is_awaited(ext: Extension, call: ast.Call) -> bool:
    return isinstance(ext.index.parents[call], ast.Await)


@rule("OWU802", ERROR)
def internal_not_awaited(ext: Extension) -> Hits:
    '''One of the server's coroutines is called without `await`.

    Most methods of `Users`, `Chats`, `Files` and the other tables became coroutines in 0.9.0, and more
    functions have since. A result that is passed to a maybe-await helper, `gather` or `create_task` is fine.

    Fix: adds `await`. Safe in an async function, unless the header admits a server on which the call is
    sync. Unsafe where a tool or hook has to become async.

    Example:
        from open_webui.models.users import Users

        class Tools:
            async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
    -           user = Users.get_user_by_id(__user__["id"])
    +           user = await Users.get_user_by_id(__user__["id"])
                return f"Hello {user.name}"
    '''
    for use, call, _ in _calls(ext, "async"):
        if awaits.is_forgotten(ext.old_values, call) and not is_adaptive(ext, use.node):
            changed = api.since(use.path, ext.server)
            when = f" since {show(changed)}" if changed else ""
            message = (
                f"{_short(use.path)} is a coroutine{when}, "
                "so without await it never runs and gives no result; add 'await'"
            )
            yield OldHit(use.node, message, coroutines.add_await(ext, call, breaks_older(ext, changed)))


@rule("OWU803", ERROR)
def internal_wrongly_awaited(ext: Extension) -> Hits:
    """A sync function of the server is awaited.

    Its result cannot be awaited, so the line raises TypeError.

    Example:
        from open_webui.utils.misc import get_last_user_message

        class Pipe:
            async def pipe(self, body: dict):
    -           return await get_last_user_message(body["messages"])
    +           return get_last_user_message(body["messages"])
    """
    for use, call, _ in _calls(ext, "def"):
        if _is_awaited(ext, call) and not is_adaptive(ext, use.node):
            later = [
                r for r in versions.RELEASES if r > ext.server and api.lookup(use.path, r).kind == "async"
            ]
            until = f" before {show(later[0])}" if later else ""
            yield OldHit(
                use.node,
                f"{_short(use.path)} is not a coroutine{until}, "
                "so awaiting its result raises TypeError; remove 'await'",
            )


def _misfit(call: ast.Call, signature: str) -> str | None:
    """Why a call does not bind to parameters written as in `a,b=,*,c`."""
    parts = [part for part in signature.split(",") if part]
    named = [part for part in parts if not part.startswith("*")]
    positional = parts[: next((place for place, part in enumerate(parts) if part.startswith("*")), None)]
    filled = [part.rstrip("=") for part in positional[: len(call.args)]]
    keywords = [str(given.arg) for given in call.keywords]
    if len(call.args) > len(positional) and "*args" not in parts:
        return f"takes at most {len(positional)} positional arguments"
    if "**" not in parts and (
        unknown := [name for name in keywords if name not in named and f"{name}=" not in named]
    ):
        return f"has no parameter {listed(unknown)}"
    if twice := [name for name in keywords if name in filled]:
        return f"gets {listed(twice)} twice"
    missing = [
        name for name in named if not name.endswith("=") and name not in filled and name not in keywords
    ]
    return f"needs {listed(missing)}" if missing else None


@rule("OWU804", ERROR)
def internal_arguments(ext: Extension) -> Hits:
    '''A call does not fit the signature that the function has in the target release.

    Calls with `*` or `**` are not judged.

    Example:
        from open_webui.models.users import Users

        class Tools:
            async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
    -           user = await Users.get_user_by_id(user_id=__user__["id"])
    +           user = await Users.get_user_by_id(__user__["id"])
                return f"Hello {user.name}"
    '''
    for use, call, symbol in (*_calls(ext, "def"), *_calls(ext, "async")):
        if (
            symbol.entry.signature is not None
            and not unpacks(call)
            and (misfit := _misfit(call, symbol.entry.signature))
        ):
            if not is_adaptive(ext, use.node):
                signature = symbol.entry.signature.replace("=", "=...").replace(",", ", ")
                message = f"in {show(ext.server)}, {_short(use.path)} {misfit}, so the call raises TypeError"
                yield OldHit(use.node, f"{message}; its parameters are ({signature})")


@rule("OWU805", ERROR)
def removed_config(ext: Extension) -> Hits:
    '''The code reads settings in the way that 0.10.0 removed.

    `app.state.config` is gone, and the names in `open_webui.config` are plain start-up values with no
    `.value`. The current value is `await Config.get(key)`, from `open_webui.models.config`. Reported once
    for each function.

    Example:
    +   from open_webui.models.config import Config
    +
        class Tools:
            async def address(self, __request__=None) -> str:
                """Tell the server's address."""
    -           return __request__.app.state.config.WEBUI_URL
    +           return await Config.get("webui.url") or ""
    '''
    if ext.server < versions.APP_CONFIG_REMOVED:
        return
    index, values, reported = ext.index, ext.old_values, set()
    found = [
        (node, "app.state.config") for node in index.attributes.get("config", ()) if _is_app_config(ext, node)
    ]
    for node in index.attributes.get("value", ()) if server_imports(ext) else ():
        path = values.path(node.value)
        if (
            path.startswith(api.PACKAGE)
            and api.lookup(path, table.previous(versions.APP_CONFIG_REMOVED)).kind == "setting"
        ):
            found += [(node, f"{_short(path)}.value")] if api.lookup(path, ext.server).kind == "value" else []
    for node, what in sorted(found, key=lambda pair: start_of(pair[0])):
        scope = index.scope_of(node)
        knows_new_way = any(
            values.path(use).startswith("open_webui.models.config") for use in scope.reads.get("Config", ())
        )
        if scope not in reported and not (knows_new_way or is_adaptive(ext, node)):
            reported.add(scope)
            message = f"{what} was removed in 0.10.0, so this raises AttributeError"
            yield OldHit(node, f"{message}; use 'await Config.get(key)' from open_webui.models.config")


def _is_app_config(ext: Extension, node: ast.Attribute) -> bool:
    if last_name(node.value) != "state" or not isinstance(node.ctx, ast.Load):
        return False
    path = ext.old_values.path(node.value)
    if path:
        return path in (
            "__request__.app.state",
            "__app__.state",
            "open_webui.main.app.state",
        ) or path.endswith("Request().app.state")
    owner = getattr(node.value, "value", None)
    return (
        isinstance(owner, ast.Attribute)
        and owner.attr == "app"
        and "request" in last_name(owner.value).lower()
    )


@rule("OWU806", WARNING)
def newer_than_required(ext: Extension) -> Hits:
    '''The file needs a newer server than its header says.

    The editor then lets it be saved on a release where an import is missing, or an awaited call is sync.
    Reported once, for the newest thing that the file needs.

    Example:
        """
        title: Census
    -   required_open_webui_version: 0.8.0
    +   required_open_webui_version: 0.9.0
        """
        from open_webui.models.users import Users

        class Tools:
            async def count(self) -> int:
                """Count the users."""
                return await Users.get_num_users()
    '''
    required = required_version(ext)
    if not required or not server_imports(ext):
        return
    needs: list[tuple[Version, str, ast.AST]] = []
    for imported in server_imports(ext):
        if (first := _first_release(imported.path, ext.server, required)) and not is_optional_import(
            ext, imported
        ):
            needs.append((first, quoted(imported.path), imported.alias))
    for use in server_uses(ext):
        is_awaited = use.call is not None and _is_awaited(ext, use.call)
        if is_awaited and api.lookup(use.path, ext.server).kind == "async":
            first, what = api.since(use.path, ext.server), f"awaiting {_short(use.path)}"
        else:
            first, what = _first_release(use.path, ext.server, required), _short(use.path)
        if first and first > required and _is_relied_on(ext, use):
            needs.append((first, what, use.node))
    if needs:
        first, what, node = min(needs, key=lambda need: ([-part for part in need[0]], start_of(need[2])))
        message = f"{what} needs {show(first)}, but the header admits {show(required)}, where it fails"
        yield OldHit(node, f"{message}; set {frontmatter.REQUIRED_VERSION} to {show(first)}")


def _is_relied_on(ext: Extension, use: Use) -> bool:
    origins = [i for i in server_imports(ext) if f"{use.path}.".startswith(f"{i.bound_path}.")]
    return not is_adaptive(ext, use.node) and not any(
        is_optional_import(ext, imported) for imported in origins
    )


def _first_release(path: str, server: Version, required: Version) -> Version | None:
    """The release that brought a path which the target has and the required release lacks."""
    oldest = max(required, versions.RELEASES[0])
    is_new = api.exists(path, server) and api.lookup(path, oldest).kind == api.MISSING
    return api.arrival(path, oldest) if is_new and oldest < server else None

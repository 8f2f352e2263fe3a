"""OWU8xx: names of the server's own code, judged for the target release."""

import ast

from ..extension.base import Extension
from ..extension.loading.header import required_version
from ..extension.server_use.app_state import has_default, is_asked_for, state_members
from ..extension.server_use.internals import accesses, asked_for, is_missing, server_imports
from ..extension.server_use.release_guards import is_adaptive, is_optional_import
from ..extension.server_use.required_release import newest_requirement
from ..extension.server_use.server_values import ServerObject
from ..findings import Hit, Outcome
from ..plans.imports import move_import, require_release
from ..python.imports import Import
from ..server import api, frontmatter, loader, moves, table
from ..server.versions import Version, show
from .base import ERROR, WARNING, Hits, listed, nearest, outcome_of_error, quoted, rule

# So alike that one name is a slip for the other, and not another function.
_SLIP = 0.92


@rule("OWU801", ERROR)
def missing_internal(ext: Extension) -> Hits:
    '''The target release lacks a module, name, method or field that the file uses.

    The server's own code is no stable interface. The message names the release that removed it, and where
    it went. Its methods and calls are then judged in the new module. The rule follows results, so it also
    covers the fields of the server's models, and it covers `app.state`. Code under
    `try`/`except ImportError`, `hasattr` or a test of the server's version is not reported.

    Fix: imports a name from its new module. Safe if it is unchanged there and the header asks for a
    release from the move on. Otherwise unsafe, and the header is raised with it.

    Example:
    -   from open_webui.apps.webui.models.users import Users
    +   from open_webui.models.users import Users

        class Tools:
            async def count(self) -> int:
                """Count the users."""
                return await Users.get_num_users()
    '''
    for imported in server_imports(ext):
        if is_missing(ext, imported) and not is_optional_import(ext, imported, ext.server):
            yield from _missing_import(ext, imported)
    yield from _missing_members(ext)
    yield from _missing_state(ext)


def _history(path: str, server: Version) -> str:
    if removed := api.since(path, server):
        return f"was removed in {show(removed)}"
    added = api.arrival(path, server)
    return f"arrives only in {show(added)}" if added else f"does not exist in {show(server)}"


def _way_out(path: str, server: Version) -> str:
    """The remedy where nothing is known to have taken a name's place."""
    if removed := api.since(path, server):
        return f"rewrite the code that needs it, or keep the server below {show(removed)}"
    if added := api.arrival(path, server):
        return f"do without it, or upgrade the server to {show(added)}"
    return "no known release has it, so look the right name up in the server's source"


def _missing_import(ext: Extension, imported: Import) -> Hits:
    statement, asked = imported.statement, asked_for(imported)
    written = getattr(statement, "module", None) or imported.module
    is_rewritten = written != imported.module
    if is_rewritten and written.partition(".")[0] not in loader.REWRITTEN_PACKAGES:
        return  # OWU003
    home = moves.new_home(asked, ext.server)
    path = asked if home or api.exists(imported.module, ext.server) else imported.module
    problem = f"{quoted(path)} {_history(path, ext.server)}"
    if home:
        problem, remedy = f"{problem} and is now in {home.module}", "import it from there"
    elif heir := moves.heir_module(asked, ext.server) or moves.heir_module(path, ext.server):
        remedy = f"most of it is in '{heir}' now, so import that and adapt the calls"
    elif is_rewritten:
        remedy = "copy the code into this file"
    else:
        remedy = _replacement(ServerObject(path, ext.server))
    if is_rewritten:
        problem = f"the server reads 'from {written}' as its own package, and {problem}"
    where = statement if path == imported.module else imported.alias
    # All names that were meant for a module of the author's own fail for one reason.
    once_for = statement if is_rewritten and not home else where
    yield Hit(
        where, problem, outcome_of_error(ext, statement), remedy, move_import(ext, imported), None, once_for
    )


def _missing_members(ext: Extension) -> Hits:
    for node, member in accesses(ext):
        if member.symbol.kind != api.MISSING or ext.index.stores(node.attr) or is_asked_for(ext, node.attr):
            continue
        if ext.guards.can_run(node) and not is_adaptive(ext, node, ext.server):
            problem = f"{quoted(member.label)} {_history(member.path, ext.server)}"
            outcome = outcome_of_error(ext, node)
            yield Hit(
                node, problem, outcome, _replacement(member), effect=_raises(outcome), once_for=member.path
            )


def _raises(outcome: Outcome) -> str | None:
    return "this raises AttributeError" if outcome is Outcome.RAISES else None


def _replacement(missing: ServerObject) -> str:
    """A suggestion is made only where the table shows it to be the right one."""
    server, owner, name = missing.server, missing.owner, missing.path.rpartition(".")[2]
    if successor := moves.successor(missing.path, server):
        return f"use '{successor}' in its place"
    if owner.is_model and name == "get":
        return "it is no dict: read its fields as attributes, or call .model_dump() first"
    has_existed = api.since(missing.path, server) or api.arrival(missing.path, server)
    if not has_existed and (meant := nearest(name, api.member_names(owner.symbol, server), _SLIP)):
        return f"did you mean '{meant}'?"
    fields = api.fields(api.lookup(owner.symbol.classes[0], server), server) if owner.is_model else {}
    if fields and (len(fields) <= 4 or not has_existed):
        return f"use one of its fields, {listed(fields)}"
    return _way_out(missing.path, server)


def _missing_state(ext: Extension) -> Hits:
    """Another extension may add to `app.state`, so only the server's own names and slips for them count."""
    for node, registry, name in state_members(ext):
        path = f"{api.PACKAGE}.main.{registry}.{name}"
        if api.lookup(path, ext.server).kind != api.MISSING:
            continue
        if has_default(node) or ext.index.stores(name) or is_asked_for(ext, name):
            continue
        has_existed = name in table.histories(registry)
        meant = (
            None if has_existed else nearest(name, [*filter(None, table.names(registry, ext.server))], _SLIP)
        )
        if (meant or has_existed) and not is_adaptive(ext, node, ext.server):
            problem = f"{quoted(f'{registry}.{name}')} {_history(path, ext.server)}"
            remedy = f"did you mean '{meant}'?" if meant else _way_out(path, ext.server)
            outcome = outcome_of_error(ext, node)
            yield Hit(node, problem, outcome, remedy, effect=_raises(outcome), once_for=path)


@rule("OWU806", WARNING)
def newer_than_required(ext: Extension) -> Hits:
    '''The file needs a newer server than its header says.

    The editor then lets it be saved on a release where an import is missing, a call does not fit or is
    not to be awaited, or a hook, an injected name, an event, a valve's input or a kind of result is
    unknown. Reported once, for the newest thing that the file needs. Beside the server's own code, only
    what came after 0.6.5 counts.

    Fix: raises `required_open_webui_version`. Unsafe, as the editor of an older server then refuses a file
    of which a part may work there.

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
    newest = newest_requirement(ext, required) if required else None
    if required and newest:
        needed = show(newest.release)
        problem = f"{newest.what} needs {needed}, but the header says that {show(required)} will do"
        remedy = f"write '{frontmatter.REQUIRED_VERSION}: {needed}'"
        outcome = Outcome.SAVE_MAY_FAIL if isinstance(newest.node, ast.alias) else Outcome.WRONG_VALUE
        effect = f"on an older server {newest.without}"
        yield Hit(newest.node, problem, outcome, remedy, require_release(ext, newest.release), effect)

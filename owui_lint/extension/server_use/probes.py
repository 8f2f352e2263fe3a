"""The expressions by which a file finds out which release it runs on."""

import ast
from collections.abc import Iterator

from ...python.evaluation.library import Imported
from ...python.following.uses import How
from ...python.order.guards import Guard
from ...python.scopes import is_true_or_false, text_of
from ...server import api, table, versions
from ...server.versions import Version
from ..base import Extension, cached
from .app_state import is_app_state
from .internals import is_from_server, server_imports
from .server_values import ServerObject

_VERSIONS = (f"{api.PACKAGE}.env.VERSION", f"{api.PACKAGE}.__version__", f"{api.APP}.version")
_PACKAGE_QUERIES = ("importlib.", "pkg_resources.")
_INSPECTORS = ("inspect.", "asyncio.iscoroutine", "builtins.callable", "builtins.dir", "builtins.vars")
_ATTRIBUTE_TESTS = ("builtins.hasattr", "builtins.getattr")
_CALLED_NAMES = (
    *("hasattr", "getattr", "callable", "dir", "vars", "signature", "getfullargspec", "version", "find_spec"),
    *("iscoroutinefunction", "iscoroutine", "isawaitable", "get_distribution", "distribution"),
)


@cached
def probes(ext: Extension) -> set[ast.AST]:
    aliased = [each.alias.asname for each in ext.imports if each.alias.name in _CALLED_NAMES]
    calls = ext.index.calls(*_CALLED_NAMES, *filter(None, aliased))
    return {
        *_version_reads(ext),
        *(call for call in calls if call.args and _is_probing_call(ext, call)),
        *(node for node in ext.index.all(ast.Compare) if _compares_releases(node)),
        *_import_verdicts(ext),
    }


def _version_reads(ext: Extension) -> Iterator[ast.AST]:
    aliases = [imported.alias for imported in server_imports(ext)]
    yield from (alias for alias in aliases if any(map(_is_version, ext.values.bound(alias).each(Imported))))
    for name in ("VERSION", "__version__", "version"):
        for node in ext.index.attributes.get(name, ()):
            if any(map(_is_version, ext.values.of(node).each(Imported))):
                yield node


def _is_version(value: Imported) -> bool:
    home = value.symbol.path if isinstance(value, ServerObject) else ""
    return value.path.endswith("Request().app.version") or (home or value.path) in _VERSIONS


def _compares_releases(comparison: ast.Compare) -> bool:
    """As in `self.valves.server >= "0.9.0"`, be it that the number is parsed first."""
    operands = [comparison.left, *comparison.comparators]
    arguments = [argument for operand in operands for argument in getattr(operand, "args", ())[:1]]
    return any(map(_is_release_number, [*operands, *arguments]))


def _is_release_number(node: ast.expr) -> bool:
    if isinstance(node, ast.Tuple):
        return tuple(getattr(part, "value", None) for part in node.elts) in versions.RELEASES
    text = text_of(node) or ""
    return text.count(".") == 2 and versions.parse(text) in versions.RELEASES


def _import_verdicts(ext: Extension) -> Iterator[ast.AST]:
    """The True and False of a function that tries an import and says whether it worked."""
    tried = [
        each.statement for each in server_imports(ext) if ext.guards.catcher(each.statement, "ImportError")
    ]
    for scope in {ext.index.scope_of(statement) for statement in tried}:
        results = [node.value for node in scope.all(ast.Return)]
        if results and all(map(is_true_or_false, results)):
            yield from filter(None, results)


def _is_probing_call(ext: Extension, call: ast.Call) -> bool:
    path, subject = ext.values.path(call.func), call.args[0]
    if path.startswith(_PACKAGE_QUERIES):
        return (ext.values.of(subject).text or "").replace("-", "_").startswith(api.PACKAGE)
    if path.startswith(_INSPECTORS):
        return any(map(is_from_server, ext.values.of(subject)))
    if path not in _ATTRIBUTE_TESTS or len(call.args) < 2:
        return False
    is_old_config = ext.values.of(call.args[1]).text == "config" and is_app_state(ext, subject)
    if not (is_old_config or any(map(_may_be_absent, _asked_members(ext, call)))):
        return False
    return path == "builtins.hasattr" or _is_tested_default(ext, call)


def _asked_members(ext: Extension, call: ast.Call) -> list[ServerObject]:
    name = ext.values.of(call.args[1]).text if len(call.args) > 1 else None
    return [owner.member(name) for owner in ext.values.of(call.args[0]).each(ServerObject)] if name else []


def _is_tested_default(ext: Extension, call: ast.Call) -> bool:
    """Whether the result of `getattr(x, name, default)` is itself tested, and not just used as data."""
    uses = ext.graph.uses(call) if len(call.args) > 2 else ()
    return any(use.how in (How.TESTED, How.COMPARED) and not use.is_nested for use in uses)


def _may_be_absent(member: ServerObject) -> bool:
    """Whether some release has the owner and lacks the member. A setting has `.value` only in some."""
    owner, server = member.owner, member.server
    older = api.earlier_forms(member.path, server)
    return owner.symbol.kind in ("value", "setting") or any(
        api.lookup(member.path, release).kind == api.MISSING and api.exists(owner.path, release)
        for release in (server, *older, *table.later(server))
    )


def is_surely_passed(ext: Extension, guard: Guard, release: Version) -> bool:
    """Whether a guard asks for an attribute that the release has."""
    test = guard.test
    if not (guard.holds and isinstance(test, ast.Call) and ext.names.path(test.func) in _ATTRIBUTE_TESTS):
        return False
    members = _asked_members(ext, test)
    return bool(members) and all(api.exists(member.path, release) for member in members)

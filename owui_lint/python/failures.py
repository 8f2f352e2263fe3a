"""Which code may well raise when all of it is correct: it says so, or depends on the world outside."""

import ast

from .program import Program
from .reach import spread
from .scopes import Scope, last_name
from .source import start_of

_CLIENTS = (
    *("requests.", "httpx.", "aiohttp.", "openai.", "anthropic.", "urllib.request.urlopen", "subprocess."),
    *("google.genai.", "sqlite3.connect", "json.load", "builtins.open", "asyncio.wait_for"),
)
RISKY = (ast.Raise, ast.Assert, ast.Call)


def may_fail(program: Program, node: ast.AST, within: ast.AST) -> bool:
    """Whether a `raise`, an `assert` or a call may well send an error to the `try` statement `within`."""
    inner = program.guards.catcher(node, _error_of(node))
    if inner and start_of(program.index.parents[inner]) > start_of(within):
        return False
    if _fails_itself(program, node):
        return True
    if not isinstance(node, ast.Call):
        return False
    callees = [site.function for site in program.calls.targets(node) if site.function]
    reached = spread(callees, lambda scope: _called_unshielded(program, scope))
    return any(_lets_error_out(program, scope) for scope in reached)


def _error_of(node: ast.AST) -> str:
    return last_name(node.exc) if isinstance(node, ast.Raise) and node.exc else "Exception"


def _fails_itself(program: Program, node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return True
    path = program.values.path(node.func)
    # Making a client or its settings, whose classes have capitals, sends nothing yet.
    return path.startswith(_CLIENTS) and not path.rpartition(".")[2][:1].isupper()


def _called_unshielded(program: Program, scope: Scope) -> list[Scope]:
    sites = [
        site for site in program.reach.sites_in(scope) if not program.guards.catcher(site.call, "Exception")
    ]
    return [site.function for site in sites if site.function]


def _lets_error_out(program: Program, scope: Scope) -> bool:
    return any(
        _fails_itself(program, node) and not program.guards.catcher(node, _error_of(node))
        for kind in RISKY
        for node in scope.all(kind)
    )

"""Calls that wait for the network, a process or the clock without yielding to the event loop."""

import ast
import re
from typing import NamedTuple

from ..extension.base import Extension, cached
from ..python.imports import is_standard
from ..python.scopes import Class, Function, Scope, last_name, text_of
from ..python.source import start_of
from .calls import calls_to, edges, on_loop, spread
from .values import Instance, Value

_VERBS = "get post put patch delete head options request"
_MODELS = "create generate edit parse list retrieve"
_SQL = "execute executemany executescript commit"
_MAIL = "connect login starttls sendmail send_message select search fetch uid append store"
_DRIVERS = ("psycopg2", "psycopg", "pymysql", "pyodbc", "pymssql", "oracledb", "sqlite3", "MySQLdb")

# By package: a pattern for the path between the package and the function, and the function names.
_BLOCKING: dict[str, dict[str, str]] = {
    "time": {"": "sleep"},
    "os": {"": "system"},
    "requests": {r"(\.api)?": _VERBS, r"(\.sessions)?\.[Ss]ession\(\)": f"{_VERBS} send"},
    "httpx": {"": _VERBS, r"\.Client\(\)": f"{_VERBS} send"},
    "urllib": {
        r"\.request": "urlopen urlretrieve",
        r"\.request\.urlopen\(\)": "read",
        r"\.request\.build_opener\(\)": "open",
    },
    "urllib3": {r"(\.PoolManager\(\))?": "request"},
    "http": {r"\.client\.HTTPS?Connection\(\)": "request getresponse"},
    "openai": {r"(\.(Azure)?OpenAI\(\)(\.with_options\(\))?)?(\.[a-z_]+)+": _MODELS},
    "anthropic": {r"\.Anthropic(Bedrock|Vertex)?\(\)(\.[a-z_]+)+": f"{_MODELS} count_tokens"},
    "google": {r"\.genai\.Client\(\)\.models": "generate_content generate_images embed_content list"},
    "ollama": {r"(\.Client\(\))?": "chat generate embed embeddings"},
    "subprocess": {
        "": "run call check_call check_output getoutput getstatusoutput",
        r"\.Popen\(\)": "wait communicate",
    },
    "socket": {
        "": "create_connection getaddrinfo gethostbyname gethostbyaddr",
        r"\.(socket|create_connection)\(\)": "connect connect_ex accept recv recvfrom sendall",
    },
    "smtplib": {"": "SMTP SMTP_SSL", r"\.SMTP(_SSL)?\(\)": _MAIL},
    "imaplib": {"": "IMAP4 IMAP4_SSL", r"\.IMAP4(_SSL)?\(\)": _MAIL},
    "poplib": {"": "POP3 POP3_SSL"},
    "ftplib": {"": "FTP FTP_TLS", r"\.FTP(_TLS)?\(\)": "connect login retrbinary storbinary nlst"},
    "paramiko": {r"\.SSHClient\(\)": "connect exec_command"},
    "redis": {
        r"\.(Redis|StrictRedis|from_url|Redis\.from_url)\(\)": "get set setex hget hset delete ping keys"
    },
    "pymongo": {r"\.MongoClient\(\).*": "find_one insert_one insert_many update_one delete_one aggregate"},
    "sqlalchemy": {r"\.create_engine\(\)": "connect", r"\.create_engine\(\)\.(connect|begin)\(\)": _SQL},
    "mysql": {r"\.connector": "connect", r"\.connector\.connect\(\)(\.cursor\(\))?": _SQL},
    **{driver: {"": "connect", r"\.connect\(\)(\.cursor\(\))?": _SQL} for driver in _DRIVERS},
}

# Standard modules that touch the disk, the network or other threads. Pure ones are all the rest.
_WAITING_MODULES = {*_BLOCKING, "shutil", "tempfile", "threading", "queue", "concurrent", "multiprocessing"}
_WAITING_MODULES |= {
    "asyncio",
    "select",
    "ssl",
    "xmlrpc",
    "zipfile",
    "tarfile",
    "glob",
    "pathlib",
    "importlib",
    "ctypes",
}
_HARMLESS = re.compile(
    r"pydantic\.|urllib\.parse\.|time\.(?!sleep)|os\.(environ|getenv|path\.(join|basename|dirname|splitext))"
    r"|(fastapi|starlette)\.responses\.|__|pytz\.|dateutil\."
)
_WAITING_BUILTINS = ("open", "input", "eval", "exec", "getattr", "__import__")
_PLAIN_METHODS = {name for kind in (str, bytes, list, dict, set, int, float, re.Match) for name in dir(kind)}
_PLAIN_METHODS |= {"strftime", "isoformat", "total_seconds", "timestamp", "astimezone", "date", "weekday"}


class Blocking(NamedTuple):
    call: ast.Call
    path: str

    @property
    def label(self) -> str:
        return f"{self.path}()"


def _is_blocking(ext: Extension, call: ast.Call, path: str) -> bool:
    package = path.partition(".")[0]
    middle, _, name = path.removeprefix(package).rpartition(".")
    patterns = _BLOCKING.get(package, {})
    if not any(
        name in names.split() and re.fullmatch(pattern, middle) for pattern, names in patterns.items()
    ):
        return False
    if package in ("smtplib", "ftplib") and not middle:
        return bool(call.args or call.keywords)  # Without a host, it does not connect yet.
    if package == "sqlite3":
        return not ext.mentions_text(":memory:")
    if package == "socket" and middle:
        return not ext.index.calls("setblocking") and not ext.index.mentions("SOCK_DGRAM")
    return not (path == "time.sleep" and call.args and getattr(call.args[0], "value", None) == 0)


@cached
def _suspect_names(ext: Extension) -> set[str]:
    """The names under which this file could call something that blocks."""
    tables = [_BLOCKING[package] for package in ext.packages if package in _BLOCKING]
    names = {name for table in tables for listed in table.values() for name in listed.split()}
    for name in list(names):
        for node in ext.index.mentions(name):
            if isinstance(parent := ext.index.parents[node], ast.Assign):
                names.update(map(last_name, parent.targets))
    return names | {i.alias.asname for i in ext.imports if i.alias.asname and i.alias.name in names}


def blocking_calls(ext: Extension, scope: Scope) -> list[Blocking]:
    """The blocking calls written in a scope, in source order."""
    names = _suspect_names(ext)
    found = []
    for call in scope.all(ast.Call) if names else ():
        if last_name(call) in names and not isinstance(ext.index.parents[call], ast.Await):
            path = ext.old_values.path(call.func)
            if path and _is_blocking(ext, call, path):
                found.append(Blocking(call, path))
    return sorted(found, key=lambda blocking: (start_of(blocking.call), blocking.call.end_col_offset))


@cached
def blocking_on_loop(ext: Extension) -> dict[Function, list[Blocking]]:
    functions = [scope for scope in on_loop(ext) if isinstance(scope, Function)]
    return {function: calls for function in functions if (calls := blocking_calls(ext, function))}


def sync_callers(ext: Extension, starts: list[Scope]) -> dict[Scope, Scope]:
    """The given functions, and all that call them with no `async def` in between."""

    def callers(scope: Scope) -> list[Scope]:
        return (
            [] if isinstance(scope, Function) and scope.is_async else [e.caller for e in calls_to(ext)[scope]]
        )

    return spread(starts, callers)


@cached
def may_block(ext: Extension) -> dict[Scope, str]:
    """For each sync function that cannot be shown to return at once, a call that stands in the way."""
    index = ext.index
    sync_tools = [scope for scope in on_loop(ext) if isinstance(scope, Function) and not scope.is_async]
    users: dict[Scope, list[Scope]] = {}
    for edge in edges(ext):
        users.setdefault(edge.callee, []).append(edge.caller)
    for function in index.functions:
        # Properties and callbacks run without a call that names them.
        users.setdefault(function, []).extend(map(index.scope_of, ext.old_values.references_to(function)))
        if function.is_property:
            users[function] += map(index.scope_of, index.mentions(function.name))
    used: dict[Scope, list[Scope]] = {}
    for scope in index.scopes.values():
        if scope.parent and isinstance(scope.node, ast.Lambda):
            users[scope] = [scope.parent]
        for user in users.get(scope, ()):
            used.setdefault(user, []).append(scope)
    doubts = {
        s: doubt for s in spread(sync_tools, lambda s: used.get(s, ())) if (doubt := _first_doubt(ext, s))
    }
    return {scope: doubts[origin] for scope, origin in spread(doubts, lambda s: users.get(s, ())).items()}


def _first_doubt(ext: Extension, scope: Scope) -> str | None:
    doubtful = [call for call in scope.all(ast.Call) if not _returns_at_once(ext, call)]
    return f"{last_name(min(doubtful, key=start_of)) or 'a computed function'}()" if doubtful else None


def _returns_at_once(ext: Extension, call: ast.Call) -> bool:
    values, callee = ext.old_values, call.func
    if values.path(callee) == "builtins.getattr" and text_of(call.args[1] if len(call.args) > 1 else None):
        return True
    options = values.options(callee)
    if all(_is_harmless(ext, option) for option in options):
        return True
    if not isinstance(callee, ast.Attribute) or any(
        option and not _is_harmless(ext, option) for option in options
    ):
        return False
    owners = values.options(callee.value)
    if callee.attr.startswith("model_") and all(isinstance(owner, Instance | Class) for owner in owners):
        return True
    # A method that `str` or `dict` has too. `get` and its like could be a client's, if the file can have one.
    is_ambiguous = callee.attr in ("get", "update", "insert", "find", "search", "add", "remove", "count")
    is_kept = isinstance(callee.value, ast.Attribute) and not all(isinstance(o, ast.expr) for o in owners)
    return callee.attr in _PLAIN_METHODS and not (is_ambiguous and is_kept and _has_clients(ext))


@cached
def _has_clients(ext: Extension) -> bool:
    return any(not is_standard(package) and package != "pydantic" for package in ext.packages)


def _is_harmless(ext: Extension, callee: Value) -> bool:
    if isinstance(callee, Function):
        return not callee.is_wrapped  # Its own calls are judged where they stand.
    if isinstance(callee, Class):
        return all(_is_harmless(ext, base) for base in ext.old_values.foreign_bases(callee))
    if not isinstance(callee, str):
        return isinstance(callee, ast.Lambda)
    package, _, rest = callee.partition(".")
    if package == "builtins":
        return not rest.startswith(_WAITING_BUILTINS)
    return bool(_HARMLESS.match(callee)) or (is_standard(package) and package not in _WAITING_MODULES)

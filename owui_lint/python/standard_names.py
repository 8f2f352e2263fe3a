"""The import that a name stands for in ordinary code, where its uses leave no doubt."""

import ast
import importlib
import typing
from collections.abc import Sequence
from types import GetSetDescriptorType, MemberDescriptorType, MethodDescriptorType

from .index import Index
from .scopes import last_name
from .undefined import annotation_holder

# To check a use, these are imported here. None of them does anything on import.
_MODULES = {
    *("asyncio", "base64", "binascii", "calendar", "codecs", "collections", "contextlib", "contextvars"),
    *("copy", "csv", "dataclasses", "datetime", "decimal", "difflib", "enum", "fnmatch", "functools", "gc"),
    *("glob", "gzip", "hashlib", "heapq", "hmac", "html", "importlib", "inspect", "io", "ipaddress"),
    *("itertools", "json", "logging", "math", "mimetypes", "operator", "os", "pathlib", "pickle", "platform"),
    *("queue", "random", "re", "secrets", "shlex", "shutil", "socket", "sqlite3", "ssl", "statistics"),
    *("string", "struct", "subprocess", "sys", "tempfile", "textwrap", "threading", "time", "traceback"),
    *("typing", "unicodedata", "uuid", "warnings", "zipfile", "zlib", "ast"),
}
_MEMBERS = {
    "abc": "ABC abstractmethod",
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "concurrent.futures": "ThreadPoolExecutor",
    "contextlib": "asynccontextmanager contextmanager suppress",
    "copy": "deepcopy",
    "dataclasses": "asdict dataclass",
    "datetime": "date datetime timedelta timezone",
    "decimal": "Decimal",
    "difflib": "SequenceMatcher",
    "enum": "Enum IntEnum",
    "functools": "cached_property lru_cache partial reduce wraps",
    "io": "BytesIO StringIO",
    "pathlib": "Path",
    "textwrap": "dedent",
    "types": "SimpleNamespace",
    "urllib.parse": "parse_qs quote quote_plus unquote urlencode urljoin urlparse urlsplit",
    "uuid": "UUID uuid4",
    "zoneinfo": "ZoneInfo",
}
_HOMES = {name: module for module, names in _MEMBERS.items() for name in names.split()}
# Other libraries have classes of these names too.
_AMBIGUOUS_TYPES = ("Text", "Match", "Container", "Collection", "Counter", "OrderedDict")


def standard_import(index: Index, name: str, reads: Sequence[ast.Name]) -> str | None:
    """The path of the one standard module or member of that name that all the reads fit."""
    paths = [name] if name in _MODULES else []
    if name in _HOMES:
        paths.append(f"{_HOMES[name]}.{name}")
    elif name in typing.__all__ and name not in _AMBIGUOUS_TYPES:
        paths.append(f"typing.{name}")
    fitting = [path for path in paths if all(_fits(index, read, path) for read in reads)]
    return fitting[0] if len(fitting) == 1 else None


def _fits(index: Index, read: ast.Name, path: str) -> bool:
    module, _, member = path.rpartition(".")
    parent = index.parents[read]
    if not isinstance(parent, ast.Attribute):
        # `date` or `quote` on its own may as well be a variable that is missing.
        return bool(module) and (member[0].isupper() or _is_used_as_callable(index, read))
    owner = getattr(importlib.import_module(module), member) if module else importlib.import_module(path)
    found = getattr(owner, parent.attr, None)
    # A submodule such as `importlib.util` needs an import of its own.
    is_submodule = getattr(found, "__name__", "") == f"{path}.{parent.attr}"
    return hasattr(owner, parent.attr) and not is_submodule and not _needs_instance(found)


def _is_used_as_callable(index: Index, read: ast.Name) -> bool:
    parent = index.parents[read]
    is_decorator = read in getattr(parent, "decorator_list", ())
    is_type = annotation_holder(index, read) is not None or last_name(parent) == "isinstance"
    return is_decorator or is_type or index.call_of(read) is not None


def _needs_instance(member: object) -> bool:
    """`date.strftime(...)` and `date.year` are uses of a variable, and not of the class."""
    return isinstance(member, MethodDescriptorType | GetSetDescriptorType | MemberDescriptorType)

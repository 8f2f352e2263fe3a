"""The import that a name stands for in ordinary code, where its uses leave no doubt."""

import ast
import typing
from collections.abc import Sequence

from ..index import Index
from ..scopes import last_name
from .standard_library import namespace
from .undefined import annotation_holder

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
    paths = [name] if namespace(name) else []
    if name in _HOMES:
        paths.append(f"{_HOMES[name]}.{name}")
    elif name in typing.__all__ and name not in _AMBIGUOUS_TYPES:
        paths.append(f"typing.{name}")
    fitting = [path for path in paths if all(_fits(index, read, path) for read in reads)]
    return fitting[0] if len(fitting) == 1 else None


def _fits(index: Index, read: ast.Name, path: str) -> bool:
    module, _, member = path.rpartition(".")
    parent = index.parents[read]
    if isinstance(parent, ast.Attribute):
        # `date.strftime(...)` uses a variable and not the class, and `importlib.util` needs its own import.
        known = namespace(path)
        return known is not None and parent.attr in known.direct
    # `date` or `quote` on its own may as well be a variable that is missing.
    return bool(module) and (member[0].isupper() or _is_used_as_callable(index, read))


def _is_used_as_callable(index: Index, read: ast.Name) -> bool:
    parent = index.parents[read]
    is_decorator = read in getattr(parent, "decorator_list", ())
    is_type = annotation_holder(index, read) is not None or last_name(parent) == "isinstance"
    return is_decorator or is_type or index.call_of(read) is not None

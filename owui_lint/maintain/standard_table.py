"""Add this Python's names to the table of the standard library. Run it on each Python that servers use."""

import pkgutil
from types import GetSetDescriptorType, MemberDescriptorType, MethodDescriptorType, ModuleType

from ..python.faults import standard_library
from ..python.faults.standard_library import Namespace

PATHS = """
    abc ast asyncio base64 binascii calendar codecs collections collections.abc concurrent concurrent.futures
    contextlib contextvars copy csv dataclasses datetime datetime.date datetime.datetime datetime.time
    datetime.timedelta datetime.timezone decimal decimal.Decimal difflib enum fnmatch functools gc glob gzip
    hashlib heapq hmac html importlib inspect io ipaddress itertools json logging math mimetypes operator os
    os.path pathlib pathlib.Path pickle platform queue random re secrets shlex shutil socket sqlite3 ssl
    statistics string struct subprocess sys tempfile textwrap threading time traceback types typing
    unicodedata urllib urllib.error urllib.parse urllib.request uuid warnings zipfile zlib zoneinfo
"""

_OF_INSTANCES = (MethodDescriptorType, GetSetDescriptorType, MemberDescriptorType)


def read(path: str) -> Namespace:
    owner = pkgutil.resolve_name(path)
    names = {name for name in dir(owner) if not name.startswith("_")}
    if isinstance(owner, ModuleType):
        submodules = {module.name for module in pkgutil.iter_modules(getattr(owner, "__path__", ()))}
        indirect = {name for name in submodules if not name.startswith("_")}
    else:
        indirect = {name for name in names if isinstance(getattr(owner, name), _OF_INSTANCES)}
    return Namespace(isinstance(owner, ModuleType), frozenset(names - indirect), frozenset(indirect))


def render() -> str:
    rows = []
    for path in PATHS.split():
        found = read(path)
        stored = standard_library.namespace(path) or found
        indirect = found.indirect | stored.indirect
        direct = (found.direct | stored.direct) - indirect
        kind = "module" if found.is_module else "class"
        rows.append("\t".join([path, kind, " ".join(sorted(direct)), " ".join(sorted(indirect))]))
    return "\n".join([*rows, ""])


if __name__ == "__main__":
    standard_library.TABLE.write_text(render(), encoding="utf-8", newline="\n")

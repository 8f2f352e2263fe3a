"""The public names of much used standard modules and classes, on Linux with Python 3.11 or 3.12.

Each line of `standard_library.tsv` has a path, `module` or `class`, and the two lists of a Namespace.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).with_name("standard_library.tsv")


class Namespace(NamedTuple):
    is_module: bool
    direct: frozenset[str]
    # Submodules, which need an import of their own, or the members of a class that need an instance.
    indirect: frozenset[str]

    def lacks(self, name: str) -> bool:
        return not (name in self.direct or name in self.indirect or name.startswith("_"))


@cache
def _rows() -> dict[str, str]:
    return dict(row.split("\t", 1) for row in TABLE.read_text(encoding="utf-8").splitlines())


@cache
def namespace(path: str) -> Namespace | None:
    if path not in _rows():
        return None
    kind, direct, indirect = _rows()[path].split("\t")
    return Namespace(kind == "module", frozenset(direct.split()), frozenset(indirect.split()))

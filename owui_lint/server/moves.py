"""Where a name went that Open WebUI's API has lost."""

from functools import cache
from typing import NamedTuple

from . import api
from .versions import Version


class Home(NamedTuple):
    module: str
    is_same: bool  # surely the same thing, to be used in the same way


@cache
def new_home(path: str, server: Version) -> Home | None:
    """The module from which `server` offers a name that `path` has lost."""
    removed = api.since(path, server)
    if not removed:
        return None
    name = path.rpartition(".")[2]
    before = api.lookup(path, api.previous(removed))
    if before.path != path and before.path.endswith(f".{name}") and api.lookup(before.path, server) == before:
        return Home(before.path.rpartition(".")[0], True)  # It was only a re-export.
    module = _next_home(path, before, removed)
    if module and api.lookup(f"{module}.{name}", server).kind == api.MISSING:
        later = new_home(f"{module}.{name}", server)
        module = later.module if later else None
    if not module or not api.exists(f"{module}.{name}", server):
        return None
    now = api.lookup(f"{module}.{name}", server)
    is_unchanged = now.kind == before.kind and (now.kind == "instance" or now.detail == before.detail)
    keeps_module_name = path.endswith(f".{module.rpartition('.')[2]}.{name}")
    return Home(module, is_unchanged and (keeps_module_name or _family(now) is not None))


def _family(symbol: api.Symbol) -> str | None:
    """None where the table says too little: a value such as `log`, or a decorated function."""
    if symbol.kind in ("value", "setting"):
        return "constant" if symbol.path.rpartition(".")[2].isupper() else None
    return "def" if symbol.kind == "async" else symbol.kind


def _next_home(path: str, before: api.Symbol, removed: Version) -> str | None:
    """The module that had the name in the very release that removed it."""
    module, _, name = path.rpartition(".")
    if before.kind == "module":
        package, _, new_name = (_successor(path, removed) or "").rpartition(".")
        return package if new_name == name else None
    if successor := _successor(module, removed):
        return successor if api.exists(f"{successor}.{name}", removed) else None
    arrivals = [
        other
        for other in api.modules_naming(name)
        if (here := api.lookup(f"{other}.{name}", removed)).path == f"{other}.{name}"
        and _family(here) == _family(before)
        and not api.exists(here.path, api.previous(removed))
    ]
    return arrivals[0] if len(arrivals) == 1 and _family(before) else None


@cache
def _successor(module: str, removed: Version) -> str | None:
    """The new module that took over most of the names of one that is gone."""
    if api.exists(module, removed):
        return None
    old, newcomers = _names(module, api.previous(removed)), _newcomers(removed)
    heirs = [other for other, names in newcomers.items() if 2 * len(old & names) > len(old)]
    return max(
        heirs, key=lambda other: len(old & newcomers[other]) / len(old | newcomers[other]), default=None
    )


@cache
def _newcomers(release: Version) -> dict[str, set[str]]:
    """The modules that the release before did not have, with their names."""
    last = api.previous(release)
    return {module: _names(module, release) for module in api.modules() if not api.exists(module, last)}


def _names(module: str, release: Version) -> set[str]:
    return {name for name in api.histories(module) if name and api.described(module, name, release)}

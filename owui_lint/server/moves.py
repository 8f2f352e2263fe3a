"""Where a name went that Open WebUI's API has lost."""

from functools import cache
from typing import NamedTuple

from . import api, table
from .signatures import parameter_names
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
    before = api.lookup(path, table.previous(removed))
    was_imported = before.path != path and before.path.endswith(f".{name}")
    if was_imported and _is_unchanged(before, api.lookup(before.path, server)):
        return Home(before.path.rpartition(".")[0], True)
    module = _next_home(path, before, removed)
    if module and api.lookup(f"{module}.{name}", server).kind == api.MISSING:
        later = new_home(f"{module}.{name}", server)
        module = later.module if later else None
    if not module or not api.exists(f"{module}.{name}", server):
        return None
    now = api.lookup(f"{module}.{name}", server)
    keeps_module_name = path.endswith(f".{module.rpartition('.')[2]}.{name}")
    return Home(module, _is_unchanged(before, now) and (keeps_module_name or _family(now) is not None))


def _is_unchanged(before: api.Symbol, now: api.Symbol) -> bool:
    if {before.kind, now.kind} == {"value", "instance"}:  # The reader could tell the class of only one.
        return True
    return now.kind == before.kind and now.entry.signature == before.entry.signature


def _family(symbol: api.Symbol) -> str | None:
    """None where the table says too little: a value such as `log`, or a decorated function."""
    if symbol.kind in ("value", "setting", "dict", "instance") and symbol.name.isupper():
        return "constant"
    if symbol.kind in ("value", "setting", "dict"):
        return None
    return "function" if symbol.kind in api.CALLABLE else symbol.kind


def _next_home(path: str, before: api.Symbol, removed: Version) -> str | None:
    """The module that had the name in the very release that removed it."""
    module, _, name = path.rpartition(".")
    if before.kind == "module":
        package, _, new_name = (_successor_module(path, removed) or "").rpartition(".")
        return package if new_name == name else None
    if successor := _successor_module(module, removed):
        return successor if api.exists(f"{successor}.{name}", removed) else None
    if before.module != module and before.name == name:  # It was only imported, and is still defined there.
        if api.exists(before.path, removed):
            return before.module
    arrivals = [
        other
        for other in table.modules_naming(name, removed)
        if (here := api.lookup(f"{other}.{name}", removed)).path == f"{other}.{name}"
        and _family(here) == _family(before)
        and not api.exists(here.path, table.previous(removed))
    ]
    return arrivals[0] if len(arrivals) == 1 and _family(before) else None


def heir_module(path: str, server: Version) -> str | None:
    """The module that took over most of one that is gone. The old apps had their code in `main`."""
    for module in (f"{path}.main", path):
        removed = api.since(module, server)
        if removed and table.has_module(module, table.previous(removed)):
            heir = _successor_module(module, removed)
            return heir if heir and table.has_module(heir, server) else None
    return None


@cache
def _successor_module(module: str, removed: Version) -> str | None:
    """The new module that took over most of the names of one that is gone."""
    if table.has_module(module, removed):
        return None
    old, newcomers = _names(module, table.previous(removed)), _newcomers(removed)
    heirs = [other for other, names in newcomers.items() if 2 * len(old & names) > len(old)]
    return max(
        heirs, key=lambda other: len(old & newcomers[other]) / len(old | newcomers[other]), default=None
    )


@cache
def _newcomers(release: Version) -> dict[str, set[str]]:
    """The modules that the release before did not have, with their names."""
    last = table.previous(release)
    new = [module for module in table.modules(release) if not table.has_module(module, last)]
    return {module: _names(module, release) for module in new}


def _names(module: str, release: Version) -> set[str]:
    entries = table.names(module, release).items()
    return {name for name, entry in entries if name and entry.kind not in ("parameter", "field")}


def successor(path: str, server: Version) -> str | None:
    """What the release that removed a function offered in its place, as in `get_skills(user_id=...)`."""
    removed = api.since(path, server)
    if not removed:
        return None
    owner, _, name = path.rpartition(".")
    last = table.previous(removed)
    old = api.lookup(path, last)
    is_own = old.module == api.lookup(owner, last).module or api.lookup(owner, last).kind != "module"
    if _family(old) != "function" or not is_own:
        return None
    general, _, parameter = name.partition("_by_")
    had, has = (parameter_names(api.lookup(f"{owner}.{general}", r).entry.signature) for r in (last, removed))
    if parameter in has and parameter not in had and api.exists(f"{owner}.{general}", server):
        return f"{general}({parameter}=...)"
    before, after = (api.member_names(api.lookup(owner, release), release) for release in (last, removed))
    arrivals = {new: api.lookup(f"{owner}.{new}", removed) for new in after - before}
    heirs = [new for new, symbol in arrivals.items() if _is_renamed(old, symbol)]
    if before - after == {name} and len(arrivals) == 1:
        heirs += [new for new, symbol in arrivals.items() if not heirs and _is_same_function(old, symbol)]
    return heirs[0] if len(heirs) == 1 and api.exists(f"{owner}.{heirs[0]}", server) else None


def _is_same_function(old: api.Symbol, new: api.Symbol) -> bool:
    """Whether the two differ in nothing but their names, and are more than a bare `def f()`."""
    return old.entry == new.entry and old.module == new.module and bool(old.entry.signature)


def _is_renamed(old: api.Symbol, new: api.Symbol) -> bool:
    """Whether one name is the other with words added, and the old arguments are all still taken."""
    old_words, new_words = (symbol.path.rpartition(".")[2].split("_") for symbol in (old, new))
    is_same_verb = old_words[0] == new_words[0]
    is_same_subject = set(old_words) <= set(new_words) or set(new_words) <= set(old_words)
    takes_all = set(parameter_names(old.entry.signature)) <= set(parameter_names(new.entry.signature))
    return (
        _family(new) == "function"
        and new.module == old.module
        and is_same_verb
        and is_same_subject
        and takes_all
    )

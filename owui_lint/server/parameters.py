"""What a server function does with an argument, itself or through the functions that it hands it to."""

from functools import cache
from typing import NamedTuple

from . import api, table
from .entries import Entry
from .signatures import positional_names
from .versions import Version


class Demands(NamedTuple):
    attributes: tuple[str, ...] = ()  # that are read, the function's own first
    is_subscripted: bool = False
    has_subscripted_elements: bool = False
    tested_classes: tuple[str, ...] = ()  # paths; an argument of another class is treated differently


class Marker(NamedTuple):
    """A default that FastAPI replaces when it calls a route, as in `Form(None)`."""

    name: str
    default: str  # as code; "" if there is none


def _parameter(function: api.Symbol, name: str, release: Version) -> Entry:
    return table.entry(function.module, f"{function.name}({name})", release) or Entry("parameter")


@cache
def demands(function: api.Symbol, name: str, server: Version) -> Demands:
    found = {_demands(function, name, release) for release in table.stand_ins(server)}
    return found.pop() if len(found) == 1 else Demands()


def _demands(function: api.Symbol, name: str, release: Version) -> Demands:
    uses: list[str] = []
    tested: list[str] = []
    reached = [(function, name)]
    for owner, parameter in reached:
        entry = _parameter(owner, parameter, release)
        uses += entry.uses
        tested += [_class_path(owner, use[3:], release) for use in entry.uses if use.startswith("is ")]
        receivers = (_receiver(owner.module, slot, release) for slot in entry.handed_to)
        reached += [receiver for receiver in receivers if receiver and receiver not in reached]
    attributes = dict.fromkeys(use[1:] for use in uses if use.startswith("."))
    return Demands(tuple(attributes), "[]" in uses, "[][]" in uses, tuple(dict.fromkeys(tested)))


def _class_path(function: api.Symbol, written: str, release: Version) -> str:
    return api.lookup(api.full_path(function.module, written), release).path


def _receiver(module: str, slot: str, release: Version) -> tuple[api.Symbol, str] | None:
    """The function and parameter that `function(0)` or `function(keyword)` stands for."""
    callee, _, place = slot.removesuffix(")").partition("(")
    function = api.lookup(api.full_path(module, callee), release)
    if function.kind not in api.CALLABLE:
        return None
    if not place.isdigit():
        return function, place
    positional = positional_names(function.entry.signature)
    return (function, positional[int(place)]) if int(place) < len(positional) else None


def harmful_marker(function: api.Symbol, name: str, server: Version) -> Marker | None:
    """The parameter's default, if the function cannot do with it in place of a value."""
    entries = {_parameter(function, name, release) for release in table.stand_ins(server)}
    markers = {Marker(entry.marker, entry.target) for entry in entries}
    is_used = all("value" in entry.uses for entry in entries) or demands(function, name, server).attributes
    marker = markers.pop() if is_used and len(markers) == 1 else None
    return marker if marker and marker.name else None

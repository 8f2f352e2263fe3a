"""The events, hooks, flags and results of a file that only some releases know."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..analysis import flow
from ..server import events, versions
from ..server.versions import Version
from .base import Extension, cached
from .events import emits
from .tools import intended


class Feature(NamedTuple):
    release: Version  # the first that has it
    what: str  # a noun phrase, such as "the 'embeds' event"
    node: ast.AST
    without: str  # what an older release does, as a clause


@cached
def features(ext: Extension) -> list[Feature]:
    """Whatever the target is. Features that every release has are left out."""
    found = [*_event_types(ext), *_filter_members(ext), *_results(ext)]
    return [feature for feature in found if feature.release > versions.RELEASES[0]]


def _event_types(ext: Extension) -> Iterator[Feature]:
    for emit in emits(ext):
        for kind in emit.types:
            if release := events.first_release(kind):
                yield Feature(release, f"the '{kind}' event", emit.call.func, "the page ignores it")


def _filter_members(ext: Extension) -> Iterator[Feature]:
    if ext.kind != "Filter":
        return
    if stream := ext.method("stream"):
        yield Feature(versions.STREAM_HOOK, "the 'stream' hook", stream.node, "it never runs")
    for target in ext.bindings("toggle")[:1]:
        yield Feature(versions.FILTER_TOGGLE, "a filter's 'toggle'", target, "the filter is always on")


def _results(ext: Extension) -> Iterator[Feature]:
    for tool in intended(ext):
        for _, result in flow.results(tool.function):
            if result and ext.old_values.path(result).endswith(".HTMLResponse()"):
                yield Feature(
                    versions.HTML_EMBEDDED, "an HTMLResponse as a result", result, "the reply aborts"
                )

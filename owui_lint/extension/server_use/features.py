"""The events, hooks, flags and results of a file that only some releases know."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...python.endings import results
from ...server import events, hooks, versions
from ...server.versions import Version
from ..base import Extension, cached
from ..handed.signatures import takes_payload
from ..replies.events import events_sent
from ..replies.tool_results import pages, tool_pages, tool_results, uses_html
from .release_guards import is_skipped


class Feature(NamedTuple):
    release: Version  # the first that has it
    what: str  # a noun phrase, such as "the 'embeds' event"
    node: ast.AST
    without: str  # what an older release does, as a clause

    @property
    def problem(self) -> str:
        return f"{self.what} came with {versions.show(self.release)}"

    @property
    def effect(self) -> str:
        return f"on this older server {self.without}"

    @property
    def remedy(self) -> str:
        return f"upgrade the server to {versions.show(self.release)}, or do without it"


@cached
def features(ext: Extension) -> list[Feature]:
    """Whatever the target is. Features that every release has are left out."""
    found = [*event_types(ext), *filter_hooks(ext), *filter_flags(ext), *result_kinds(ext)]
    return [feature for feature in found if feature.release > versions.RELEASES[0]]


def too_new(ext: Extension, find: Callable[[Extension], Iterator[Feature]]) -> list[Feature]:
    """The features of one sort that the target does not have yet, unless the file tests for that."""
    if ext.server >= versions.NEWEST:
        return []
    newer = [feature for feature in find(ext) if feature.release > ext.server]
    return [feature for feature in newer if not is_skipped(ext, feature.node, ext.server)]


def event_types(ext: Extension) -> Iterator[Feature]:
    for event in events_sent(ext):
        for kind in event.types:
            if release := events.first_release(kind):
                yield Feature(release, f"the '{kind}' event", event.call.func, "the page ignores it")


def filter_hooks(ext: Extension) -> Iterator[Feature]:
    if ext.kind != "Filter":
        return
    for name in ("stream", "request"):
        method = ext.method(name)
        if method and takes_payload(name, method) and not ext.calls.references(method):
            yield Feature(hooks.since(name), f"the '{name}' hook", method.node, "it never runs")


def filter_flags(ext: Extension) -> Iterator[Feature]:
    switched_on = [target for target in ext.bindings("toggle") if ext.values.bound(target).truth]
    if switched_on and ext.kind == "Filter":
        yield Feature(
            versions.FILTER_TOGGLE, "a filter's 'toggle'", switched_on[0], "the filter is always on"
        )


def result_kinds(ext: Extension) -> Iterator[Feature]:
    yield from _tool_results(ext)
    yield from _action_results(ext)


def _tool_results(ext: Extension) -> Iterator[Feature]:
    for _, result in tool_results(ext, lambda value: value.kind in (dict, list)):
        if result.values.kind in (dict, list):
            yield Feature(
                versions.JSON_RESULTS, "a dict or list as a result", result.node, "the model gets nothing"
            )
    for _, result, page in tool_pages(ext):
        if page.has_context:
            what, release = "(HTMLResponse, context) as a result", versions.HTML_WITH_CONTEXT
        else:
            what, release = "an HTMLResponse as a result", versions.HTML_EMBEDDED
        yield Feature(release, what, result.node, "the reply aborts")


def _action_results(ext: Extension) -> Iterator[Feature]:
    action = ext.hooks.get("action")
    for result in results(ext.program, action) if action and uses_html(ext) else ():
        for page in pages(ext, result):
            release = versions.HTML_WITH_CONTEXT if page.has_context else versions.ACTION_HTML_EMBEDDED
            what = "(HTMLResponse, context)" if page.has_context else "an HTMLResponse"
            yield Feature(release, f"{what} as an action's result", result.node, "nothing is embedded")

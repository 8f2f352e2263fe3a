"""OWU7xx: the hooks of pipes, filters, actions and event functions."""

import ast
from collections.abc import Iterator

from ..analysis import flow, literals
from ..analysis.calls import called_from, calls_to
from ..analysis.values import PAYLOAD
from ..extension.base import Extension
from ..extension.methods import lacks_self
from ..extension.signatures import is_meant_as_injected, takes_payload
from ..findings import OldHit
from ..plans.hooks import return_payload
from ..python.scopes import is_none, last_name, text_of
from ..python.source import start_of
from ..server import events, hooks, loader, versions
from .base import ERROR, WARNING, Hits, listed, quoted, rule

_FAILURES = {
    "stream": "every reply is empty",
    "outlet": "it never runs",
    "event": "it never runs",
    "action": "every use fails",
}


@rule("OWU701", ERROR, *loader.FUNCTION_CLASSES)
def missing_hook(ext: Extension) -> Hits:
    '''The class has no method that the server calls.

    Hooks are not checked when the file is saved. A pipe without `pipe` fails every chat. A filter without
    `inlet`, `request`, `stream` or `outlet`, an action without `action` and an event function without
    `event` do nothing. `request` is a hook from 0.11.2.

    Example:
        """
        title: Clock
        """

        class Pipe:
    -       async def run(self, body: dict):
    +       async def pipe(self, body: dict):
                return "noon"
    '''
    names = hooks.of_class(ext.kind, ext.server)
    if not (ext.is_opaque or any(map(ext.has, names)) or _needs_no_hook(ext)):
        effect = "every chat with it fails" if ext.kind == "Pipe" else "it does nothing"
        yield OldHit(
            ext.cls.node, f"{ext.kind} has no method {' or '.join(map(quoted, names))}, so {effect}; add one"
        )


def _needs_no_hook(ext: Extension) -> bool:
    """A filter that is only a toggle, or a pipe that lists no model, is there for other extensions to use."""
    if ext.kind == "Filter" and ext.has("toggle"):
        return all(method.name.startswith("_") for method in ext.old_values.methods(ext.cls))
    listings = _listings(ext) if ext.kind == "Pipe" else []
    return bool(listings) and all(isinstance(listing, ast.List) and not listing.elts for listing in listings)


@rule("OWU702", ERROR, *loader.FUNCTION_CLASSES)
def hook_signature(ext: Extension) -> Hits:
    '''The server's call does not fit the hook's signature.

    The payload is passed by keyword: `event` to `stream` and `event`, and `body` to all others. Nothing else
    but injected names is passed. From 0.11.2, any method named `request` on a filter is a hook.

    Example:
        """
        title: Clock
        """

        class Pipe:
    -       async def pipe(self, payload: dict):
    +       async def pipe(self, body: dict):
                return "noon"
    '''
    for name, hook in ext.hooks.items():
        if hook.is_wrapped or lacks_self(hook):
            continue
        payload, effect = hooks.payload(name), _FAILURES.get(name, "every chat fails")
        extra = [
            p
            for p in hook.call_parameters
            if p.is_required and p.name != payload and not is_meant_as_injected(name, p.name)
        ]
        if not takes_payload(name, hook):
            is_helper = name == "request" and calls_to(ext)[hook]
            remedy = (
                "rename this helper, as the name is a hook from 0.11.2"
                if is_helper
                else f"name its parameter '{payload}'"
            )
            yield OldHit(
                hook.node,
                f"the server calls {name}({payload}=...), which this signature refuses, so {effect}; "
                f"{remedy}",
            )
        elif extra:
            message = (
                f"the server passes {name} only '{payload}' and injected names, "
                f"never {listed(p.name for p in extra)}, so {effect}"
            )
            yield OldHit(extra[0].node, f"{message}; take the data from '{payload}'")


@rule("OWU703", ERROR, "Filter")
def filter_result(ext: Extension) -> Hits:
    """A filter hook does not hand the payload back.

    Its result replaces the payload. `None`, text, a list or a generator from `inlet` or `request` fails the
    chat. `None` from `outlet` discards the edits, and from `stream` drops the chunk, which is reported only
    if every chunk is dropped.

    Fix: adds `return body`. Safe; unsafe in `stream`, and for an explicit `return None` before the model is
    called. No fix for any other result.

    Example:
        class Filter:
            async def inlet(self, body: dict):
                body["temperature"] = 0
    +           return body
    """
    effects = {"stream": "every chunk is dropped", "outlet": "the edits of the outlet filters are discarded"}
    for name, hook in ext.hooks.items():
        if hook.is_wrapped or not takes_payload(name, hook):
            continue
        payload, effect = hooks.payload(name), effects.get(name, "the chat fails")
        if hook.is_generator:
            yield OldHit(
                hook.node,
                f"{name} is a generator, and that object replaces the payload; return '{payload}' instead",
            )
            continue
        returns = sorted(hook.all(ast.Return), key=start_of)
        empty = [
            r
            for r in returns
            if (not r.value or is_none(r.value)) and not flow.needs_missing_argument(ext.old_values, r)
        ]
        at_end = flow.falls_off(ext.old_values, hook)
        if (empty or at_end) and not (name == "stream" and len(empty) < len(returns)):
            message = (
                f"{name} {'returns None here' if empty else 'can end without a result'}, "
                f"which replaces the payload, so {effect}"
            )
            yield OldHit(
                empty[0] if empty else hook.node,
                f"{message}; return '{payload}'",
                return_payload(ext, hook, payload, empty, at_end),
            )
        elif name not in effects and (
            wrong := [value for _, value in flow.results(hook) if value and _is_no_payload(ext, value)]
        ):
            message = f"this result of {name} is not a dict, yet replaces the payload, so {effect}"
            yield OldHit(wrong[0], f"{message}; return '{payload}', or raise to refuse the request")


def _is_no_payload(ext: Extension, result: ast.expr) -> bool:
    return (
        isinstance(result, ast.JoinedStr | ast.List | ast.ListComp | ast.Tuple)
        or text_of(result) is not None
        or ext.old_values.path(result) == f"{PAYLOAD}[messages]"
    )


@rule("OWU704", ERROR, "Pipe")
def pipe_result(ext: Extension) -> Hits:
    """A pipe hands back something that is not a reply.

    A reply is text, an iterator or generator of text, or a dict in OpenAI's shape. A list, any other dict,
    or no result at all gives an empty reply. Yielding a number raises.

    Example:
        class Pipe:
            async def pipe(self, body: dict):
    -           return {"content": "noon"}
    +           return "noon"
    """
    pipe = ext.hooks.get("pipe")
    if not pipe or pipe.is_wrapped:
        return
    if pipe.is_generator:
        numbers = [
            n
            for n in pipe.all(ast.Yield)
            if isinstance(n.value, ast.Constant) and isinstance(n.value.value, int | float)
        ]
        yield from (
            OldHit(node, "the server can stream only text, and raises on a number; yield str(...)")
            for node in numbers[:1]
        )
        return
    results = [value for _, value in flow.results(pipe) if value and not is_none(value)]
    if not results and not pipe.all(ast.Raise) and not ext.mentions_text(*events.CONTENT, "chat:completion"):
        yield OldHit(pipe.node, "pipe returns nothing, so the reply is empty; return the text")
    for result in results:
        keys = literals.entries(ext.old_values, result)
        if isinstance(literals.display(ext.old_values, result), ast.List | ast.ListComp | ast.Tuple):
            yield OldHit(
                result,
                "the server does not read a list or tuple as a reply, so it is empty; "
                "join the parts or yield them",
            )
            return
        if keys and not keys.keys() & {
            "choices",
            "error",
            "detail",
            "type",
            "event",
            "sources",
            "usage",
            "output",
        }:
            yield OldHit(
                result,
                "this dict is not in OpenAI's shape (it has no 'choices'), so the reply is empty; "
                "return the text",
            )
            return


def _entries(
    ext: Extension, listing: ast.expr | None
) -> Iterator[tuple[ast.expr, dict[str, ast.expr] | None]]:
    """The items of a list literal, each with its keys. An item that is not a dict has none."""
    value = literals.display(ext.old_values, listing)
    for item in (
        value.elts
        if isinstance(value, ast.List | ast.Tuple)
        else [value.elt]
        if isinstance(value, ast.ListComp)
        else ()
    ):
        yield item, {} if literals.is_text(item) else literals.entries(ext.old_values, item)


def _assigned(ext: Extension, name: str) -> list[ast.expr]:
    return [value for target in ext.bindings(name) if (value := ext.index.assigned(target))]


def _listings(ext: Extension) -> list[ast.expr]:
    """What is assigned to `pipes`, or else what that method returns."""
    method = ext.method("pipes")
    results = flow.results(method) if method and not method.is_wrapped else ()
    return _assigned(ext, "pipes") or [value for _, value in results if value]


@rule("OWU705", ERROR, "Pipe")
def pipes_shape(ext: Extension) -> Hits:
    """`pipes` does not give the server a list of models.

    It must be a list of dicts with `id` and `name`, or a method with no parameters that returns one.
    Otherwise the pipe's models vanish from the list, and only the log says why.

    Example:
        class Pipe:
            def pipes(self):
    -           return [{"id": "clock"}]
    +           return [{"id": "clock", "name": "Clock"}]

            async def pipe(self, body: dict):
                return "noon"
    """
    method = ext.method("pipes")
    if method and not method.is_wrapped and not _assigned(ext, "pipes"):
        if required := [parameter for parameter in method.call_parameters if parameter.is_required]:
            message = (
                "the server calls pipes() with no arguments, "
                f"so {quoted(required[0].name)} makes the pipe's models vanish"
            )
            yield OldHit(required[0].node, f"{message}; remove the parameter")
    for listing in _listings(ext):
        if isinstance(listing, ast.Dict) and listing.keys:
            yield OldHit(listing, "pipes gives a dict, so the pipe's models vanish; wrap it in a list")
        for item, keys in _entries(ext, listing):
            if keys is not None and (missing := [key for key in ("id", "name") if key not in keys]):
                yield OldHit(
                    item,
                    f"this entry of pipes has no {listed(missing)}, "
                    "so it and those after it are not listed; give each both",
                )
                break


@rule("OWU706", ERROR, "Action")
def actions_shape(ext: Extension) -> Hits:
    """`actions` is not a list of dicts, each with an `id` that has no dot.

    Unlike `pipes`, it cannot be a method. A method, or an entry without `id`, makes the whole model list
    fail for every user. An id with a dot is listed, but each call of it fails.

    Example:
        class Action:
    -       actions = [{"id": "export.pdf", "name": "Export"}]
    +       actions = [{"id": "export_pdf", "name": "Export"}]

            async def action(self, body: dict):
                return None
    """
    method, listings = ext.method("actions"), _assigned(ext, "actions")
    if method and not method.node.decorator_list and not listings:
        yield OldHit(
            method.node,
            "the server iterates over 'actions', so a method makes /api/models fail for everyone; "
            "make it a list",
        )
    for listing in listings:
        for item, keys in _entries(ext, listing):
            if keys is not None and "id" not in keys:
                yield OldHit(
                    item,
                    "this entry of actions has no 'id', which makes /api/models fail for everyone; add one",
                )
            elif keys and "." in (text_of(keys["id"]) or ""):
                yield OldHit(
                    keys["id"],
                    "the server splits an action's id at every dot, so each call of this one fails; "
                    "remove the dot",
                )


@rule("OWU707", ERROR, "Filter")
def misplaced_flag(ext: Extension) -> Hits:
    """A filter's `toggle` or `file_handler` is set at module level.

    The server reads both from the instance, so the flag is ignored.

    Example:
    -   toggle = True
    -
        class Filter:
    +       toggle = True
    +
            async def inlet(self, body: dict):
                return body
    """
    for name in ("toggle", "file_handler"):
        for target in ext.index.module.bindings.get(name, ())[:1]:
            if getattr(ext.index.assigned(target), "value", None) is True and not (
                ext.has(name) or ext.is_opaque
            ):
                yield OldHit(
                    target,
                    f"the server reads '{name}' from the Filter instance and ignores this one; "
                    "set it in the class",
                )


@rule("OWU708", WARNING)
def dead_lifecycle_hook(ext: Extension) -> Hits:
    """`on_startup`, `on_shutdown` or `on_valves_updated` is never called.

    These belong to the separate Pipelines server. Open WebUI has no such hooks; on `Tools` it offers them to
    the model. One that is empty, only logs, or is called in the file is not reported.

    Example:
        class Pipe:
    -       async def on_startup(self):
    +       def __init__(self):
                self._time = "noon"

            async def pipe(self, body: dict):
                return self._time
    """
    for name in hooks.LIFECYCLE:
        method = ext.method(name)
        if (
            method
            and not ext.old_values.references(method)
            and (ext.kind == "Tools" or not all(map(_is_idle, method.node.body)))
        ):
            offer = " (the model is offered it as a tool)" if ext.kind == "Tools" else ""
            yield OldHit(
                method.node,
                f"Open WebUI never calls {name}{offer}; do this work in __init__ or when a request arrives",
            )


def _is_idle(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call() as call):
            return last_name(call).lstrip("_") in ("print", "debug", "info", "warning", "log")
        case ast.If():
            return all(map(_is_idle, statement.body)) and not statement.orelse
    return isinstance(statement, ast.Pass | ast.Return) or (
        isinstance(getattr(statement, "value", None), ast.Constant) and isinstance(statement, ast.Expr)
    )


@rule("OWU709", WARNING, "Filter")
def outlet_edits_content_only(ext: Extension) -> Hits:
    """An outlet edits a message's `content`, which the page does not show.

    From 0.10.0 a reply has both `content` and `output`, and the page shows `output`.

    Example:
        class Filter:
            async def outlet(self, body: dict):
                message = body["messages"][-1]
                message["content"] += " (checked)"
    +           for item in message.get("output") or []:
    +               if item.get("type") == "message":
    +                   item["content"][-1]["text"] += " (checked)"
                return body
    """
    outlet = ext.hooks.get("outlet")
    if not outlet or ext.server < versions.OUTPUT_SHOWN or ext.mentions_text("output"):
        return
    returns_edit = any(value and not is_none(value) for _, value in flow.results(outlet))
    edits = [
        node
        for scope in called_from(ext, [outlet])
        for node in scope.all(ast.Subscript)
        if isinstance(node.ctx, ast.Store) and text_of(node.slice) == "content"
        if ext.old_values.path(node.value) == f"{PAYLOAD}[messages][]" and not _is_for_other_role(ext, node)
    ]
    if edits and returns_edit:
        message = (
            "the page shows a reply's 'output' rather than its 'content', so this edit is stored but not seen"
        )
        yield OldHit(min(edits, key=start_of), f"{message}; edit the text in 'output' too")


def _is_for_other_role(ext: Extension, node: ast.AST) -> bool:
    """Only a reply has `output`."""
    tests = " ".join(map(ext.source.segment, flow.conditions(ext.index, node)))
    return ("user" in tests or "system" in tests) and "assistant" not in tests

"""OWU701, OWU702, OWU707 and OWU708: whether the server finds a function's hooks and flags."""

from ..extension import hook_use
from ..extension.base import Extension
from ..extension.handed.signatures import is_meant_as_injected, takes_payload
from ..extension.methods import lacks_self, stray_methods
from ..extension.server_use import features
from ..findings import Hit, Outcome
from ..python.evaluation.value import constant
from ..python.idleness import is_idle
from ..server import hooks, loader
from .base import ERROR, WARNING, Hits, listed, nearest, quoted, rule

_FAILURES = {
    "stream": (Outcome.EVERY_CHAT_FAILS, "every reply is empty"),
    "outlet": (Outcome.NEVER_RUNS, None),
    "event": (Outcome.NEVER_RUNS, None),
    "action": (Outcome.CALL_FAILS, None),
}
_LIFECYCLE_REMEDIES = {
    "on_startup": "do this work in __init__, or when the first request arrives",
    "on_shutdown": "release what a request has opened when that request ends, and remove this method",
    "on_valves_updated": "do this work at the start of each request, or in a pydantic validator of Valves",
}


@rule("OWU701", ERROR, *loader.FUNCTION_CLASSES)
def missing_hook(ext: Extension) -> Hits:
    '''The class has no method that the server calls.

    Hooks are not checked when the file is saved. A pipe without `pipe` fails every chat. A filter without
    `inlet`, `request`, `stream` or `outlet`, an action without `action` and an event function without
    `event` do nothing.

    Example:
        """
        title: Clock
        """

        class Pipe:
    -       async def run(self, body: dict):
    +       async def pipe(self, body: dict):
                return "noon"
    '''
    if not hook_use.lacks_hook(ext):
        return
    names = hooks.of_class(ext.kind, ext.server)
    yield Hit(
        ext.cls.node,
        f"{ext.kind} has no method {' or '.join(map(quoted, names))}",
        Outcome.EVERY_CHAT_FAILS if ext.kind == "Pipe" else Outcome.NEVER_RUNS,
        _way_to_a_hook(ext, names),
        effect="every chat with it fails" if ext.kind == "Pipe" else "it does nothing",
    )


def _way_to_a_hook(ext: Extension, names: tuple[str, ...]) -> str:
    if strays := stray_methods(ext):
        return f"indent {quoted(strays[0].name)} so that it is a method of the class"
    if methods := hook_use.uncalled_with_payload(ext):
        return f"rename {quoted(methods[0].name)} to '{nearest(methods[0].name, names, 0.5) or names[0]}'"
    return f"add 'async def {names[0]}(self, {hooks.payload(names[0])}: dict)'"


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
        payload = hooks.payload(name)
        outcome, effect = _FAILURES.get(name, (Outcome.EVERY_CHAT_FAILS, None))
        required = [each for each in hook.call_parameters if each.is_required and each.name != payload]
        unfilled = [each for each in required if not is_meant_as_injected(name, each.name)]
        if not takes_payload(name, hook):
            is_helper = name == "request" and ext.calls.references(hook)
            yield Hit(
                hook.node,
                f"the server calls {name}({payload}=...), which this signature refuses",
                outcome,
                "rename this helper to '_request'" if is_helper else f"name its parameter '{payload}'",
                effect=effect,
            )
        elif unfilled:
            names = listed(each.name for each in unfilled)
            yield Hit(
                unfilled[0].node,
                f"the server passes {name} only '{payload}' and injected names, never {names}",
                outcome,
                f"remove {names}, and take the data from '{payload}'",
                effect=effect,
            )


@rule("OWU707", ERROR, "Filter")
def misplaced_flag(ext: Extension) -> Hits:
    """A filter's `toggle` or `file_handler` is set at module level.

    The server reads both from the instance, so the flag is ignored. Open WebUI's own documentation puts
    `file_handler` at module level, where it has no effect on a function. Before 0.6.10 `toggle` is ignored
    wherever it is set.

    Example:
    -   toggle = True
    -
        class Filter:
    +       toggle = True
    +
            async def inlet(self, body: dict):
                return body
    """
    for feature in features.too_new(ext, features.filter_flags):
        yield Hit(
            feature.node,
            feature.problem,
            Outcome.SETTING_LOST,
            feature.remedy,
            effect=feature.effect,
            once_for=feature.what,
        )
    for name in ("toggle", "file_handler"):
        targets = ext.index.module.bindings.get(name)
        if not targets or ext.has(name) or ext.is_opaque:
            continue
        if ext.values.bound(targets[0]).only == constant(True):
            yield Hit(
                targets[0],
                f"the server reads '{name}' from the Filter instance, not from the module",
                Outcome.SETTING_LOST,
                f"move '{name} = True' into the class",
            )


@rule("OWU708", WARNING)
def dead_lifecycle_hook(ext: Extension) -> Hits:
    """`on_startup`, `on_shutdown` or `on_valves_updated` is never called.

    These belong to the separate Pipelines server. Open WebUI has no such hooks; on `Tools` it offers them to
    the model. One that is empty, only logs, or is called in the file is not reported.

    Nor does an older target call a filter's `stream` (before 0.5.17) or `request` (before 0.11.2).

    Example:
        class Pipe:
    -       async def on_startup(self):
    +       def __init__(self):
                self._time = "noon"

            async def pipe(self, body: dict):
                return self._time
    """
    for feature in features.too_new(ext, features.filter_hooks):
        yield Hit(
            feature.node,
            feature.problem,
            Outcome.NEVER_RUNS,
            feature.remedy,
            effect=feature.effect,
            once_for=feature.what,
        )
    for name in hooks.LIFECYCLE:
        method, remedy = ext.method(name), _LIFECYCLE_REMEDIES[name]
        if not method or ext.calls.references(method):
            continue
        if ext.kind == "Tools":
            problem = f"Open WebUI never calls {name}, and offers it to the model as a tool"
            yield Hit(method.node, problem, Outcome.NEVER_RUNS, remedy, effect="")
        elif not is_idle(ext.program, method.node.body):
            yield Hit(method.node, f"Open WebUI has no hook named {name}", Outcome.NEVER_RUNS, remedy)

"""OWU705, OWU706 and OWU712: the models of a pipe and the buttons of an action."""

from ..extension.base import Extension
from ..extension.replies import listings
from ..findings import Hit, Outcome
from ..plans.model_ids import split_once
from ..python.endings import returns
from .base import ERROR, Hits, listed, quoted, rule

_VANISH = "the pipe's models are not listed"
_NO_MODELS = "/api/models fails for every user"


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
    yield from _pipes_method(ext)
    for listing in listings.model_listings(ext):
        if listings.is_single_entry(ext, listing):
            yield Hit(
                listing.node, "pipes gives a dict", Outcome.NOT_SHOWN, "wrap it in a list", effect=_VANISH
            )
        for item in listings.items(ext, listing):
            if missing := [key for key in ("id", "name") if item.keys is not None and key not in item.keys]:
                yield Hit(
                    item.node,
                    f"this entry of pipes has no {listed(missing)}",
                    Outcome.NOT_SHOWN,
                    'write each as {"id": ..., "name": ...}',
                    effect="it and those after it are not listed",
                    once_for=listing.node,
                )


def _pipes_method(ext: Extension) -> Hits:
    method = ext.method("pipes")
    if not method or method.is_wrapped or method.is_generator or listings.assigned(ext, "pipes"):
        return
    if required := [parameter for parameter in method.call_parameters if parameter.is_required]:
        problem = f"the server calls pipes() without {quoted(required[0].name)}"
        yield Hit(required[0].node, problem, Outcome.NOT_SHOWN, "remove the parameter", effect=_VANISH)
    elif not returns(ext.program, method) and ext.summaries.falls_off(method):
        remedy = 'return [{"id": ..., "name": ...}]'
        yield Hit(method.node, "pipes returns nothing", Outcome.NOT_SHOWN, remedy, effect=_VANISH)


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
    method, assigned = ext.method("actions"), listings.assigned(ext, "actions")
    if method and not method.node.decorator_list and not assigned:
        problem = "the server loops over 'actions', which is a method here"
        remedy = 'write actions = [{"id": ..., "name": ...}]'
        yield Hit(method.node, problem, Outcome.SERVER_HARMED, remedy, effect=_NO_MODELS)
    for item in (item for listing in assigned for item in listings.items(ext, listing)):
        if item.keys is not None and "id" not in item.keys:
            remedy = 'write each as {"id": ..., "name": ...}'
            yield Hit(
                item.node,
                "this entry of actions has no 'id'",
                Outcome.SERVER_HARMED,
                remedy,
                effect=_NO_MODELS,
            )
        elif dotted := listings.dotted_id(ext, item):
            problem = f"the server splits an action's id at every dot, and {quoted(dotted)} has one"
            yield Hit(item.ids[0], problem, Outcome.CALL_FAILS, f"write {quoted(dotted.replace('.', '_'))}")


@rule("OWU712", ERROR, "Pipe")
def model_id_cut_short(ext: Extension) -> Hits:
    """A pipe splits `body["model"]` at a dot that belongs to the model's own id.

    The server names a listed model `PIPE.MODEL`. A pipe's id has no dot, but a model's may, so only the first
    dot divides the two. This is reported if the file itself lists an id with a dot, if only as a valve's
    default.

    Fix: splits at the first dot only. Always unsafe, as later code may expect the shortened id. No fix unless
    the second or last part of `split(".")` is taken on the spot.

    Example:
        class Pipe:
            def pipes(self):
                return [{"id": "gpt-4.1", "name": "GPT 4.1"}]

            async def pipe(self, body: dict):
    -           return "Asking " + body["model"].split(".")[-1]
    +           return "Asking " + body["model"].split(".", 1)[-1]
    """
    for call in listings.cuts_at_later_dot(ext):
        items = [item for listing in listings.model_listings(ext) for item in listings.items(ext, listing)]
        if dotted := next(filter(None, (listings.dotted_id(ext, item) for item in items)), None):
            yield Hit(
                call,
                f"this also splits at the dot in the listed id {quoted(dotted)}",
                Outcome.WRONG_VALUE,
                'write .split(".", 1)[-1]',
                split_once(ext, call),
                effect="that model's id is cut short",
            )

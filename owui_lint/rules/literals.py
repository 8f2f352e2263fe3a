"""OWU426 to OWU430: slips in strings and tuples that the file writes out."""

import ast

from ..extension.base import Extension
from ..extension.handed.lookups import is_provided_for
from ..extension.handed.shapes import Channel
from ..extension.liveness import is_live
from ..extension.refused_texts import Refusal, not_json, unfit_templates
from ..extension.settings.valves import valve_models
from ..findings import Hit, Outcome
from ..plans import literals
from ..python.faults.placeholders import lost_quantifiers, unfilled
from ..python.faults.stray_commas import stray_commas
from ..python.following.uses import How
from ..python.source import start_of
from .base import ERROR, WARNING, Hits, outcome_of_error, quoted, rule


@rule("OWU426", WARNING)
def missing_f_prefix(ext: Extension) -> Hits:
    '''A message names a variable in braces, but is not an f-string.

    The model, the user or the log gets `{error}` in place of the error. Reported only if each placeholder
    is a variable of that function, and the text is returned, yielded, raised, logged or emitted with
    nothing on the way that could fill it in.

    Fix: adds the `f`. Unsafe, as the values may be secret. No fix where the text has other braces.

    Example:
        class Tools:
            def __init__(self):
                self._zone = "UTC"

            async def now(self) -> str:
                """Tell the time."""
    -           return "It is noon in {self._zone}"
    +           return f"It is noon in {self._zone}"
    '''

    def emits(call: ast.Call) -> bool:
        return bool(ext.values.of(call.func).each(Channel))

    for function in ext.index.functions:
        for found in unfilled(ext.program, function, emits):
            first = found.placeholders[0]
            # In an f-string, doubled braces ask for just this.
            if "{" + first in ext.source.segment(found.node) or not is_live(ext, found.holder):
                continue
            yield Hit(
                found.node,
                f"nothing fills in {quoted(first)}",
                Outcome.WRONG_VALUE,
                "put an 'f' before the opening quote",
                literals.make_f_string(ext, found),
                effect="it is shown as it is written",
            )


@rule("OWU427", ERROR)
def text_is_not_json(ext: Extension) -> Hits:
    '''`json.loads` is given a constant, or a valve's default, that is not JSON.

    Example:
        import json

        class Tools:
            async def units(self) -> str:
                """Tell the unit of length."""
    -           return json.loads("{'length': 'm'}")["length"]
    +           return json.loads('{"length": "m"}')["length"]
    '''
    for refusal in not_json(ext):
        if _matters(ext, refusal, "ValueError"):
            yield _hit(ext, refusal, f"is not JSON ({refusal.reason})", "correct the text there")


@rule("OWU428", ERROR)
def template_does_not_fit(ext: Extension) -> Hits:
    '''`format` is called on a constant, or a valve's default, with a field for which it has no value.

    The usual cause is an example of JSON or CSS in a prompt, whose braces have to be doubled.

    Example:
    -   PROMPT = 'Answer as {"score": 1} about {topic}'
    +   PROMPT = 'Answer as {{"score": 1}} about {topic}'

        class Tools:
            async def prompt(self) -> str:
                """Give the prompt."""
                return PROMPT.format(topic="cats")
    '''
    for refusal in unfit_templates(ext):
        if _matters(ext, refusal):
            remedy = "pass a value for each field, and write other braces as '{{' and '}}'"
            yield _hit(ext, refusal, refusal.reason, remedy)


def _matters(ext: Extension, refusal: Refusal, *other_names: str) -> bool:
    """A handler for the error excuses a constant. A default that always fails is still no use."""
    is_expected = not refusal.is_default and is_provided_for(ext, refusal.call, refusal.error, *other_names)
    return not is_expected and is_live(ext, refusal.call)


def _hit(ext: Extension, refusal: Refusal, problem: str, remedy: str) -> Hit:
    name = "this text" if isinstance(refusal.text, ast.Constant) else quoted(ext.source.segment(refusal.text))
    outcome = outcome_of_error(ext, refusal.call)
    return Hit(
        refusal.call.func,
        f"{'the default of ' * refusal.is_default}{' '.join(name.split())} {problem}",
        outcome,
        remedy,
        effect=f"the call raises {refusal.error}" if outcome is Outcome.RAISES else None,
    )


@rule("OWU429", ERROR)
def stray_comma(ext: Extension) -> Hits:
    """A comma at the end of an assignment makes a tuple, which is then used as the value in it.

    `(False,)` is true, and `("a",)` is shown with its brackets. A tuple in brackets, or one that the code
    takes apart, is left alone. OWU420 reports the uses that raise.

    Fix: removes the comma. Unsafe, as code outside the file may want the tuple.

    Example:
        class Pipe:
            async def pipe(self, body: dict):
    -           is_long = len(body["messages"]) > 50,
    +           is_long = len(body["messages"]) > 50
                return "Start a new chat" if is_long else "Go on"
    """
    effects = {How.TESTED: "always finds it true", How.FORMATTED: "shows it in brackets"}
    for node, use in stray_commas(ext.program):
        if is_live(ext, node) and is_live(ext, use.node) and not _is_valve(ext, node):
            yield Hit(
                node,
                "the last comma makes this a tuple",
                Outcome.WRONG_VALUE,
                "remove the comma",
                literals.remove_comma(ext, node),
                effect=f"line {start_of(use.node)[0]} {effects.get(use.how, 'compares the tuple')}",
            )


def _is_valve(ext: Extension, node: ast.Tuple) -> bool:
    """OWU612 reports those."""
    return any(ext.index.scope_of(node) is model.cls for model in valve_models(ext).values())


@rule("OWU430", ERROR)
def quantifier_in_f_string(ext: Extension) -> Hits:
    """A pattern is an f-string, and has a count in single braces.

    Python fills the braces in before `re` sees them: `{4}` becomes `4`, and `{2,30}` becomes `(2, 30)`.

    Example:
        import re

        class Pipe:
            async def pipe(self, body: dict):
                model = re.escape(body["model"])
    -           return str(re.findall(rf"{model}-[0-9]{4}", "none"))
    +           return str(re.findall(rf"{model}-[0-9]{{4}}", "none"))
    """
    for text, count in lost_quantifiers(ext.program):
        if is_live(ext, text):
            yield Hit(
                text,
                f"the f-string fills in '{count}'",
                Outcome.WRONG_VALUE,
                f"write '{{{count}}}'",
                effect="the pattern looks for these digits and repeats nothing",
                once_for=text,
            )

"""OWU616 and OWU617: settings that start out with another value than the author meant."""

import ast

from ..extension.base import Extension
from ..extension.settings.environment import FALSE_WORDS, TRUE_WORDS, Variable, variable_read
from ..extension.settings.valve_defaults import Misfit, WrongDefault, wrong_default
from ..extension.settings.valves import valve_fields
from ..findings import Hit, Outcome
from ..python.scopes import text_of
from .base import ERROR, WARNING, Hits, quoted, rule

_CONVERSIONS = {
    "bool": 'os.getenv("NAME", "false").lower() == "true"',
    "int": 'int(os.getenv("NAME", "0"))',
    "float": 'float(os.getenv("NAME", "0"))',
    "list": 'os.getenv("NAME", "").split(",")',
    "dict": 'json.loads(os.getenv("NAME", "{}"))',
}
_UNTIL_SAVED = "until a value is saved"


@rule("OWU616", WARNING)
def default_of_wrong_type(ext: Extension) -> Hits:
    '''A valve's default is not of its type.

    Pydantic converts a saved value, but takes a default as it stands. With `"30"` or `os.getenv(...)` as the
    default of an `int`, the code gets text; the text `"false"` is a true `bool`. The form cannot save a
    fraction for an `int`, and plain text lacks the methods of a subclass of `str`. A valve is not reported if
    nothing reads it, or if every read converts it. Otherwise `None` and an empty default are left alone.

    Example:
        from pydantic import BaseModel

        class Tools:
            class Valves(BaseModel):
    -           hour: int = "12"
    +           hour: int = 12

            def __init__(self):
                self.valves = self.Valves()

            async def later(self) -> int:
                """Tell the next hour."""
                return self.valves.hour + 1
    '''
    for model, field in valve_fields(ext):
        if wrong := wrong_default(ext, model, field):
            what, effect, remedy = _wording(wrong)
            problem = f"the default of {quoted(field.name)} {what}"
            yield Hit(wrong.node, problem, Outcome.WRONG_VALUE, remedy, effect=effect)


def _wording(wrong: WrongDefault) -> tuple[str, str, str]:
    """What the default is, what follows from that, and the remedy."""
    declared = wrong.declared
    gets_text = 'even "false" counts as true' if declared == "bool" else f"the code gets text {_UNTIL_SAVED}"
    match wrong.misfit:
        case Misfit.VARIABLE:
            what = f"is an environment variable's text, which pydantic does not convert to {declared}"
            return what, gets_text, f"convert it, as in {_CONVERSIONS[declared]}"
        case Misfit.TEXT:
            what = f"is text, which pydantic does not convert to {declared}"
            return what, gets_text, f"write the {declared} itself, not a string"
        case Misfit.FRACTION:
            return "is a fraction, but its type is int", "the form cannot save one", "annotate it as float"
        case Misfit.NO_CHOICE:
            effect = "the code gets a value that the form cannot show or save"
            return "is none of its Literal's values", effect, "use one of them, or add it to them"
        case Misfit.PLAIN_TEXT:
            what = f"is plain text, which pydantic does not convert to {declared}"
            effect = "reading one of that class's own members raises AttributeError"
            return what, effect, f"convert it where it is used: {declared}(value)"
        case Misfit.NOT_TEXT:
            effect = "the code gets text only once a value is saved"
            return "is not text, but its type is str", effect, "annotate the type that the code needs"


@rule("OWU617", ERROR)
def bool_of_environment_text(ext: Extension) -> Hits:
    '''`bool()` is applied to the text of a switch in the environment.

    Any text that is not empty is true, `"false"` and `"0"` too, so the switch cannot be set to off. A
    variable counts as a switch if its fallback is a truth value. `bool(os.getenv("API_KEY"))`, which asks
    whether a variable is set, is fine.

    Example:
        import os

        from pydantic import BaseModel

        class Tools:
            class Valves(BaseModel):
    -           loud: bool = bool(os.getenv("LOUD", True))
    +           loud: bool = os.getenv("LOUD", "true").lower() == "true"

            def __init__(self):
                self.valves = self.Valves()

            async def now(self) -> str:
                """Tell the time."""
                return "NOON" if self.valves.loud else "noon"
    '''
    if "os" not in ext.packages:
        return
    for call in ext.index.calls("bool"):
        variable = variable_read(ext, call.args[0]) if len(call.args) == 1 else None
        word = variable and _switch_position(ext, call, variable)
        if variable and word and ext.values.path(call.func) == "builtins.bool":
            yield Hit(
                call.func,
                "bool() is true for any text that is not empty",
                Outcome.SETTING_LOST,
                f'write os.getenv("{variable.name or "NAME"}", "{word}").lower() in ("true", "1")',
                effect=f'setting {variable.name or "the variable"} to "false" switches it on',
            )


def _switch_position(ext: Extension, call: ast.Call, variable: Variable) -> str | None:
    """What a switch is meant to be while its variable is not set. None for a variable that is no switch."""
    fallback = variable.fallback
    word = str(fallback.value).lower() if isinstance(fallback, ast.Constant) else ""
    if word in TRUE_WORDS or word in FALSE_WORDS:
        return "true" if word in TRUE_WORDS else "false"
    # A valve that is named after the variable is that variable's value, and no test for its presence.
    is_blank = fallback is None or text_of(fallback) == ""
    names = [field.name.lower() for _, field in valve_fields(ext) if field.default is call]
    return "false" if is_blank and variable.name.lower() in names else None

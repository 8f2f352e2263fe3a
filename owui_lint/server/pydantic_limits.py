"""What pydantic 2, which every release of the server has, refuses of pydantic 1."""

import re

# For each function, the arguments that it no longer takes, each with what to write instead.
_LENGTHS = {"min_items": "min_length=", "max_items": "max_length="}
_UNIQUE = {"unique_items": "a set[...] annotation"}
_VALIDATOR = {
    "pre": 'mode="before"',
    "always": "validate_default=True in the Field",
    "each_item": "a loop over the items",
    "allow_reuse": "nothing",
    "skip_on_failure": "nothing",
}
REMOVED_ARGUMENTS = {
    "Field": {"regex": "pattern=", "const": "a Literal[...] annotation", **_UNIQUE},
    "constr": {"regex": "pattern=", "curtail_length": "max_length="},
    "conlist": _LENGTHS | _UNIQUE,
    "conset": _LENGTHS,
    "field_validator": _VALIDATOR,
    "model_validator": _VALIDATOR,
}

# Names that can no longer be imported from `pydantic`, each with what to write instead.
REMOVED_NAMES = {
    "BaseSettings": "BaseModel",
    "Required": "...",
    "NoneStr": "str | None",
    "ConstrainedStr": "constr(...)",
    "ConstrainedInt": "conint(...)",
    "ConstrainedFloat": "confloat(...)",
    "ConstrainedList": "conlist(...)",
    "parse_raw_as": "TypeAdapter(...).validate_json(...)",
    "stricturl": "AnyUrl",
}

FIELD_VALIDATORS = ("validator", "field_validator")
REMOVED_VALIDATOR_PARAMETERS = ("field", "config")
# `model.json(...)` used to hand these on to `json.dumps`.
DUMPS_ARGUMENTS = ("indent", "ensure_ascii", "sort_keys", "separators")

# An escape or a character class, which hide what is in them; the start of a look-around; a bracket or bar.
_PATTERN_PART = r"\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|\(\?P=|[()|]"


def is_refused_pattern(pattern: str) -> bool:
    """Pydantic 2's engine has no look-around and no back-references."""
    parts = re.findall(_PATTERN_PART, pattern)
    return any(part.startswith("(?") or re.fullmatch(r"\\[1-9]", part) for part in parts)


def has_open_alternative(pattern: str) -> bool:
    """Whether a `|` stands outside all brackets, where a leading `^` does not reach past it."""
    depth = 0
    for part in re.findall(_PATTERN_PART, pattern):
        if part == "|" and depth == 0:
            return True
        depth += part.startswith("(") - (part == ")")
    return False

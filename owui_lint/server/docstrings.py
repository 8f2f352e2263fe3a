"""How the server reads a tool's docstring."""

import re

from . import versions

CUT = re.compile(r":param|:return")
PARAM = re.compile(r":param (\w+):\s*(.*)")


def description(docstring: str | None, name: str) -> str:
    """The function description that is sent in a chat."""
    if not docstring or docstring.isspace():
        return name
    return CUT.split(docstring, maxsplit=1)[0]


def parameter_texts(docstring: str | None, server: versions.Version) -> dict[str, str]:
    """The text that each described parameter gets."""
    joins = server >= versions.MULTILINE_PARAM
    pieces: dict[str, list[str]] = {}
    growing: list[str] = []
    for line in map(str.strip, (docstring or "").splitlines()):
        if line.startswith(":"):
            growing = []
            match = PARAM.match(line)
            if match and not match[1].startswith("__") and (joins or match[2]):
                pieces[match[1]] = growing = [match[2]]
        elif joins:
            growing.append(line)
    texts = {name: "\n".join(filter(None, parts)) for name, parts in pieces.items()}
    return {name: text for name, text in texts.items() if text}

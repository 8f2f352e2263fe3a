"""Quick tests on the text alone for whether a file could be an extension."""

import re

from ..server import loader

_NAMES = "|".join(loader.ENTRY_CLASSES)
_ENTRY_CLASS = re.compile(rf"class[ \t]+(?:{_NAMES}|Pipeline)\b")
_ENTRY_ALIAS = re.compile(rf"\n(?:{_NAMES}) *=")
_TITLE = re.compile(r"""(?im)^[\s"']*?title *:""")
_SIGNS = re.compile(
    r"class (?:User)?Valves\b|__user__|__event_emitter__"
    r"|def (?:pipe|inlet|outlet|action|stream|event)\(\s*self,\s*(?:body|event)\b"
)


def may_be_extension(text: str) -> bool:
    """A quick test on the text, so that most other files are not even parsed."""
    if "class" not in text:
        return False
    return bool(_ENTRY_CLASS.search(text) or _has_title(text) or _ENTRY_ALIAS.search(text))


def _has_title(text: str) -> bool:
    top = text[:4000].partition("\nclass ")[0]
    return any(_TITLE.match(line) for line in top.split("\n"))


def reads_like_extension(text: str) -> bool:
    """The same judgement as `find_extensions`, for text that does not parse."""
    if re.search(r"(?m)^class Tools\b(?! *\(\w)", text):
        return True
    return bool(re.search(rf"(?m)^class (?:{_NAMES})\b", text) and (_has_title(text) or _SIGNS.search(text)))

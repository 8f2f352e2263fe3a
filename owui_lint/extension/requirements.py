"""What pip makes of the pieces of a `requirements` line."""

import re
from typing import NamedTuple

from ..python.imports import is_standard

_PLACEHOLDERS = ("none", "null", "n/a", "na", "nothing", "-")

# Standard modules whose name on PyPI is a backport or a package in its own right.
_ALSO_ON_PYPI = ("argparse", "configparser", "contextvars", "dataclasses", "ipaddress", "datetime")

_IMPORT_NAMES = {
    "beautifulsoup4": "bs4",
    "opencv_python": "cv2",
    "opencv_python_headless": "cv2",
    "pillow": "pil",
    "pyjwt": "jwt",
    "pymupdf": "fitz",
    "pyyaml": "yaml",
    "scikit_learn": "sklearn",
}


class Requirement(NamedTuple):
    text: str
    name: str = ""  # empty for a URL, a path or an option
    is_valid: bool = True
    is_pinned: bool = True

    @property
    def is_needless(self) -> bool:
        is_ours = is_standard(self.name) and not (self.name in _ALSO_ON_PYPI and self.is_pinned)
        return is_ours or self.text.lower() in _PLACEHOLDERS

    def is_among(self, modules: set[str]) -> bool:
        """Whether one of these imported modules plainly comes from this distribution."""
        name = re.sub(r"[-_.]+", "_", self.name).lower()
        guesses = (name, _IMPORT_NAMES.get(name), name.removeprefix("python_"), name.removesuffix("_binary"))
        return any(guess in modules for guess in guesses)


def read_requirement(text: str) -> Requirement:
    if text.isascii() and text.isalnum():
        return Requirement(text, text, is_pinned=False)
    if re.match(r"--?[a-z]|[a-z+]+://|\.{0,2}/", text) or text.endswith((".whl", ".tar.gz", ".zip")):
        return Requirement(text)
    # The import takes longer than checking a file, so it waits until a line needs it.
    from packaging import requirements

    try:
        parsed = requirements.Requirement(text)
    except (requirements.InvalidRequirement, RecursionError):
        return Requirement(text, is_valid=False)
    return Requirement(text, parsed.name, is_pinned=bool(parsed.specifier or parsed.url))

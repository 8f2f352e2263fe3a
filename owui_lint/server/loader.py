"""How the server turns a file into an instance."""

import re

# A function's kind is the first of these names that its module binds.
FUNCTION_CLASSES = ("Pipe", "Filter", "Action", "Event")
ENTRY_CLASSES = ("Tools", *FUNCTION_CLASSES)

REWRITTEN_PACKAGES = ("utils", "apps", "main", "config")
REWRITTEN = re.compile(f"from (?=(?:{'|'.join(REWRITTEN_PACKAGES)}))")


def rewrite(text: str) -> str:
    """The text as the server stores and runs it."""
    return REWRITTEN.sub("from open_webui.", text)

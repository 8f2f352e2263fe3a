"""From a file's text to what the model is sent."""

from .extension.toolkit.members import offered_methods
from .findings import Outcome
from .lint import analysed, lint, parse_source
from .python.source import Source
from .server import frontmatter, loader
from .server.versions import NEWEST, Version
from .surface.specs import Doubt, Surface, specs_of

_FATAL = (Outcome.SAVE_FAILS, Outcome.EVERY_CHAT_FAILS)


def read_surface(source: Source, server: Version = NEWEST) -> Surface | None:
    """What the model is sent. None if the file is not an extension."""
    findings = lint(source, server, with_fixes=False)
    if findings is None:
        return None
    stored = Source(loader.rewrite(source.raw))
    surface = Surface(frontmatter=frontmatter.read(stored.raw), tools=[], unknown=[])
    # A file that the server refuses has no surface. What it would have is still shown where it can be.
    surface["unknown"] += [
        Doubt(tool=None, reason=f"{f.code}: {f.message}") for f in findings if f.outcome in _FATAL
    ]
    try:
        tree = parse_source(stored)
    except SyntaxError:
        return surface
    with analysed(stored, tree, server) as extensions:
        for extension in extensions:
            if extension.kind == "Tools":
                surface["tools"], doubts = specs_of(extension)
                surface["unknown"] += doubts
    return surface


def tool_at(source: Source, line: int, server: Version = NEWEST) -> str | None:
    """The name of the tool whose signature or docstring covers a line."""
    try:
        tree = parse_source(source)
    except SyntaxError:
        return None
    with analysed(source, tree, server) as extensions:
        for method in [method for extension in extensions for method in offered_methods(extension)]:
            first = method.node.body[0]
            last = first.end_lineno if method.docstring else max(first.lineno - 1, method.node.lineno)
            if method.node.lineno <= line <= (last or 0):
                return method.name
    return None

"""Rules about the comments that speak to this linter."""

from ..extension.base import KINDS, Extension
from ..findings import Hit, Outcome
from .base import CONVENTION, REGISTRY, Hits, nearest, quoted, rule


@rule("OWU910", CONVENTION, *KINDS)
def unused_noqa(ext: Extension) -> Hits:
    '''A `# noqa` names a rule that finds nothing there, or that does not exist.

    A comment that outlives its finding hides the next one on its line. A rule that a comment names is run
    even if it is not selected, so a narrow `--select` makes no comment look unused. Other tools' codes and
    a bare `# noqa` are not judged.

    Example:
        class Tools:
    -       async def now(self) -> str:  # noqa: OWU401
    +       async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    if "noqa" not in ext.source.text.lower():
        return
    from ..extension.directives import mentions

    # Every comment is a suspect. Only `lint` sees all findings, so it clears those that cover one.
    names = [known.name for known in REGISTRY.values()]
    for word, span, _ in mentions(ext.source):
        remedy = "remove it from the comment"
        if word in names or any(code.startswith(word) for code in REGISTRY):
            problem = f"{quoted(word)} suppresses nothing here"
            yield Hit(span, problem, Outcome.WORKS_TODAY, remedy, effect="it can only hide a later finding")
        elif (meant := nearest(word, names, 0.9)) or word.upper().startswith("OWU"):
            remedy = f"write '{meant}'" if meant else f"{remedy}, or see 'owui-check --list-rules'"
            yield Hit(span, f"no rule is called {quoted(word)}", Outcome.WORKS_TODAY, remedy, effect="")

"""Write a `# noqa` where flake8 looks for it, and where neither the server nor the model reads it."""

from ..lint import SYNTAX_ERROR, Finding
from ..noqa import noqa_place
from ..plans.steps import insert
from ..python.source import Source
from .splice import splice


def suppressed(source: Source, finding: Finding) -> str | None:
    """The text with the finding suppressed. For a header or docstring, the comment follows the quotes."""
    place = None if finding.code == SYNTAX_ERROR else noqa_place(source, finding.line)
    if place is None:
        return None
    offset, has_codes = place
    return splice(source, [insert(offset, f", {finding.code}" if has_codes else f"  # noqa: {finding.code}")])

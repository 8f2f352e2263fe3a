"""OWU1xx: the header, which Open WebUI calls frontmatter."""

import re

from ..extension.base import Extension
from ..extension.header import Header, Line
from ..extension.requirements import Requirement, read_requirement
from ..findings import OldHit
from ..plans import header as plans
from ..python.source import Span
from ..server import frontmatter, versions
from ..server.frontmatter import REQUIRED_VERSION, REQUIREMENTS
from .base import ERROR, WARNING, Hits, listed, quoted, rule

_SPELLINGS = {
    REQUIREMENTS: re.compile(r"(pip)?require?ments?"),
    REQUIRED_VERSION: re.compile(r"(require[ds]?|min(imum)?)(open)?webuiversion"),
}


@rule("OWU101", ERROR)
def hidden_header(ext: Extension) -> Hits:
    '''The server ignores the header, because line 1 is not `"""`.

    Line 1 must hold three double quotes and nothing else. After a comment, a shebang, a blank line or an
    import, or with other quotes, a prefix or text on that line, the file is saved with an empty manifest:
    no requirements are installed, and no version is checked. The web editor repairs a blank first line and
    single quotes when it formats the code; the API and the import button do not.

    Fix: moves and requotes the header. Safe if its text keeps its value, its required version admits the
    target server, and each requirement is well formed, outside the standard library and imported by the
    file. Otherwise unsafe. No fix if pip would reject the list.

    Example:
    -   # A clock for the chat
        """
        title: Clock
        requirements: httpx
        """
        import httpx

        class Tools:
            async def client(self) -> str:
                """Name the HTTP client's version."""
                return httpx.__version__
    '''
    header = ext.header
    if not header or header.is_visible:
        return
    if requirements := header.manifest.get(REQUIREMENTS):
        loss = f"its requirements ({quoted(requirements)}) are never installed"
    else:
        loss = f"loses {listed(header.manifest or sorted(header.keys))}"
    start = ext.source.span(header.statement).start
    message = (
        f'line 1 is not exactly """, so the server ignores the header and {loss}; '
        'start the file with """ alone'
    )
    yield OldHit(Span(start, header.body.start), message, plans.move_to_top(ext, header))


def _visible(ext: Extension) -> Header | None:
    return ext.header if ext.header and ext.header.is_visible else None


def _runs(header: Header, key: str) -> list[list[Line]]:
    """Each entry that is meant as `key`, with the lines that continue a list of requirements."""
    runs: list[list[Line]] = []
    is_open = False
    for line in header.lines:
        if _SPELLINGS[key].fullmatch(re.sub(r"[-_ ]", "", line.key.lower())):
            runs.append([line])
            is_open = key == REQUIREMENTS
        elif is_open and _continues(runs[-1], line):
            runs[-1].append(line)
        else:
            is_open = False
    return [run for run in runs if run[0].value or len(run) > 1]


def _continues(run: list[Line], line: Line) -> bool:
    text = line.text.strip()
    if not text or frontmatter.ENTRY.match(text):
        return False
    is_announced = not run[0].value or run[-1].text.rstrip().endswith(",") or text.startswith("- ")
    return is_announced and plans.repaired_requirements(_item(line)) is not None


def _item(line: Line) -> str:
    return line.text.strip().removeprefix("- ").removeprefix("* ").strip(", ")


def _loss(header: Header, key: str, runs: list[list[Line]]) -> tuple[Line, str] | None:
    """The first line of an entry that the server drops, and why."""
    for run in runs:
        line = run[0]
        if not line.text.lstrip().startswith(f"{key}:"):
            if not header.line(key):
                return line, f"the server reads only the exact key '{key}:'"
        elif line is header.lines[-1]:
            return line, 'the server stops at the line with the closing """'
        elif len(run) > 1:
            return line, "the server reads only the entry's first line"
        elif (taken := header.line(key)) and taken.value != line.value:
            return line, "the server keeps only the last entry with that key"
    return None


@rule("OWU102", ERROR)
def lost_header_entry(ext: Extension) -> Hits:
    '''The server drops the header's `requirements` or `required_open_webui_version`.

    The header is not YAML. An entry is one line of `key: value`, with a lower-case key directly before the
    colon. Other spellings, lists, continuation lines, all but the last of two entries, and an entry on the
    closing line are lost without a word.

    Fix: writes one proper line. Safe on the same terms as for OWU101.

    Example:
        """
        title: Clock
    -   requirements:
    -     - httpx
    +   requirements: httpx
        """
        import httpx

        class Tools:
            async def client(self) -> str:
                """Name the HTTP client's version."""
                return httpx.__version__
    '''
    header = _visible(ext)
    for key in _SPELLINGS if header else ():
        assert header
        runs = _runs(header, key)
        if not (loss := _loss(header, key, runs)):
            continue
        items = [item for run in runs for item in (run[0].value.strip(", "), *map(_item, run[1:])) if item]
        if key == REQUIREMENTS:
            if all(read_requirement(item).is_needless for item in items):
                continue
            value, effect = (
                plans.repaired_requirements(", ".join(dict.fromkeys(items))),
                "this is not installed",
            )
            if value is None and loss[0].key != key:
                continue  # Prose under a heading of that name.
        else:
            value, effect = items[0] if len(set(items)) == 1 else None, "this version is not checked"
        message = f"{loss[1]}, so {effect}; write one line '{key}: ...'"
        yield OldHit(loss[0].span, message, plans.rewrite_entry(ext, key, runs, value))


def requirements_line(ext: Extension) -> tuple[Line, list[Requirement]] | None:
    """The entry that the server hands to pip, piece by piece."""
    header = _visible(ext)
    line = header and header.line(REQUIREMENTS)
    return (line, [*map(read_requirement, frontmatter.pip_arguments(line.value))]) if line else None


@rule("OWU103", ERROR)
def invalid_requirement(ext: Extension) -> Hits:
    '''pip rejects a piece of the `requirements` line.

    The server splits the line at every comma and passes each piece to pip as one argument. So a version
    range or a list of extras falls apart, and spaces, brackets and comments are not separators. At start-up
    all extensions share one pip command, which one bad piece stops.

    Fix: rewrites the list, `a>=1,<2` as `a>=1, a<2`. Safe on the same terms as for OWU101.

    Example:
        """
        title: Clock
    -   requirements: httpx>=0.27,<1
    +   requirements: httpx>=0.27, httpx<1
        """
        import httpx

        class Tools:
            async def client(self) -> str:
                """Name the HTTP client's version."""
                return httpx.__version__
    '''
    if found := requirements_line(ext):
        line, pieces = found
        if rejected := [piece.text for piece in pieces if not (piece.is_valid or piece.is_needless)]:
            message = (
                f"the server splits requirements at commas and pip rejects {listed(rejected)}, "
                "so the save fails wherever pip is on"
            )
            fix = plans.rewrite_entry(ext, REQUIREMENTS, [[line]], plans.repaired_requirements(line.value))
            yield OldHit(line.span, f"{message}; put one whole requirement between commas", fix)


@rule("OWU104", WARNING)
def needless_requirement(ext: Extension) -> Hits:
    '''A requirement names a standard-library module, or is a placeholder such as `None`.

    pip looks every name up on PyPI. Either there is no such package and pip's failure stops the save, or
    there is one, and an obsolete or unrelated package lands in the server's environment.

    Fix: removes the name. Safe on the same terms as for OWU101, since the rest of the list may now install.

    Example:
        """
        title: Clock
    -   requirements: json
        """
        import json

        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return json.dumps("noon")
    '''
    if found := requirements_line(ext):
        line, pieces = found
        if needless := [piece.text for piece in pieces if piece.is_needless]:
            message = (
                f"there is nothing to install for {listed(needless)}, yet pip is asked, "
                "and either fails or installs another package"
            )
            kept = [piece.text for piece in pieces if not piece.is_needless]
            yield OldHit(line.span, f"{message}; remove it", plans.drop_requirements(ext, line, kept))


@rule("OWU105", ERROR)
def malformed_required_version(ext: Extension) -> Hits:
    '''`required_open_webui_version` is not a bare number.

    The web editor compares it with the server's version as text. A leading letter sorts above every
    release, so the editor refuses the file. A leading `>=` or quote sorts below, so nothing is ever checked.

    Fix: writes the bare number. Safe if that admits the target server.

    Example:
        """
        title: Clock
    -   required_open_webui_version: v0.9.0
    +   required_open_webui_version: 0.9.0
        """

        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    header = _visible(ext)
    line = header and header.line(REQUIRED_VERSION)
    if line and line.value and not line.value[0].isdigit():
        blocks = frontmatter.blocks_editor(line.value, ext.server)
        effect = "refuses this file on every release" if blocks else "never enforces it"
        bare = line.value.strip("\"'").removeprefix(">=").lstrip("vV ")
        fix = plans.rewrite_entry(ext, REQUIRED_VERSION, [[line]], bare if versions.parse(bare) else None)
        yield OldHit(
            line.span,
            f"the web editor compares {quoted(line.value)} as text and {effect}; write a bare number",
            fix,
        )

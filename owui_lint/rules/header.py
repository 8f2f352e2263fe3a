"""OWU101 to OWU106 and OWU911: the header, which Open WebUI calls frontmatter."""

from ..extension.base import Extension
from ..extension.loading.entries import Entry, first_loss, version_check, written_entry
from ..extension.loading.header import Header, Line, read_version, visible_header
from ..extension.loading.requirements import (
    Effect,
    Requirement,
    meant_requirements,
    pieces_with_effect,
    read_requirement,
)
from ..findings import Hit, Outcome
from ..plans import header as plans
from ..python.source import Span
from ..server import versions
from ..server.frontmatter import REQUIRED_VERSION, REQUIREMENTS
from .base import CONVENTION, ERROR, WARNING, Hits, listed, quoted, rule


@rule("OWU101", ERROR)
def hidden_header(ext: Extension) -> Hits:
    '''The server ignores the header, because line 1 is not `"""`.

    Line 1 must hold three double quotes and nothing else. After a comment, a shebang, a blank line or an
    import, or with other quotes, a prefix or text on that line, the file is saved with an empty manifest:
    no requirements are installed, and no version is checked. The web editor repairs a blank first line and
    single quotes when it formats the code; the API and the import button do not.

    Fix: moves and requotes the header. Safe if its text keeps its value, its required version admits the
    target, and the target's own packages satisfy every requirement, so that nothing is installed. Otherwise
    unsafe, and the summary names what the server will install. No fix if pip would reject the list, or
    would replace one of the server's packages.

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
    yield Hit(
        Span(ext.source.span(header.statement).start, header.body.start),
        'line 1 is not exactly """',
        Outcome.SETTING_LOST,
        'start the file with """ alone',
        plans.move_to_top(ext, header),
        effect=f"the server ignores the header and {loss}",
    )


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
    if header := visible_header(ext):
        yield from _lost_requirements(ext, header)
        yield from _lost_version(ext, header)


def _lost_requirements(ext: Extension, header: Header) -> Hits:
    entry = written_entry(header, REQUIREMENTS)
    loss = first_loss(header, entry)
    if not loss or not any(read_requirement(item).harmless_form(ext.server) for item in entry.items):
        return
    meant = meant_requirements(", ".join(entry.items))
    if meant is None and loss.line.key != REQUIREMENTS:
        return  # Prose under a heading of that name.
    remedy = f"write one line {_requirements_entry(ext, meant)}"
    fix = plans.mend_requirements(ext, entry)
    yield Hit(loss.line.span, loss.reason, Outcome.SETTING_LOST, remedy, fix, "this is not installed")


def _requirements_entry(ext: Extension, pieces: list[Requirement] | None) -> str:
    value = ", ".join(filter(None, (piece.harmless_form(ext.server) for piece in pieces or ())))
    return quoted(f"{REQUIREMENTS}: {value or 'first, second>=1.0'}")


def _lost_version(ext: Extension, header: Header) -> Hits:
    entry = written_entry(header, REQUIRED_VERSION)
    if loss := first_loss(header, entry):
        remedy = f"write one line {_version_entry(loss.line)}"
        fix = plans.mend_required_version(ext, entry)
        yield Hit(
            loss.line.span, loss.reason, Outcome.SETTING_LOST, remedy, fix, "this version is not checked"
        )


def _version_entry(line: Line) -> str:
    meant = read_version(line.value)
    return f"'{REQUIRED_VERSION}: {versions.show(meant) if meant else 'X.Y.Z'}'"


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
    if rejected := pieces_with_effect(ext, Effect.REJECTED):
        meant = meant_requirements(rejected.line.value)
        yield Hit(
            rejected.line.span,
            f"the server splits requirements at commas and pip rejects {listed(rejected.texts)}",
            Outcome.SAVE_MAY_FAIL,
            f"put one whole requirement between commas, as in {_requirements_entry(ext, meant)}",
            plans.mend_requirements_line(ext, rejected.line),
            effect="the save fails wherever pip is on",
        )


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
    if needless := pieces_with_effect(ext, Effect.NEEDLESS):
        yield Hit(
            needless.line.span,
            f"pip is asked for {listed(needless.texts)}, for which there is nothing to install",
            Outcome.SAVE_MAY_FAIL,
            "remove it from the requirements",
            plans.mend_requirements_line(ext, needless.line),
            effect="it fails the save or installs another package",
        )


@rule("OWU105", ERROR)
def malformed_required_version(ext: Extension) -> Hits:
    '''`required_open_webui_version` is not a bare number, and the editor judges the target wrongly.

    The web editor compares it with the server's version as text. A leading letter sorts above every
    release, so the editor refuses the file, and `0.12.4+` sorts above 0.12.4. A leading `>=` or quote sorts
    below every release, so a server that is too old accepts the file. Where the target is new enough
    anyway, that is left to OWU911.

    Fix: writes the bare number. Safe if that admits the target. No fix if the text says more than one
    release.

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
    check = version_check(ext)
    if not check or check.is_refused == check.is_too_old:
        return
    target = versions.show(ext.server)
    if check.is_refused:
        outcome, effect = Outcome.EDITOR_REFUSES, f"it refuses the file on {target}"
    else:
        outcome, effect = Outcome.SETTING_LOST, f"it accepts the file on {target}, which is too old"
    yield _compared_as_text(ext, check.line, outcome, effect)


def _compared_as_text(ext: Extension, line: Line, outcome: Outcome, effect: str) -> Hit:
    problem = f"the web editor compares {quoted(line.value)} as text"
    fix = plans.mend_required_version(ext, Entry(REQUIRED_VERSION, [[line]]))
    return Hit(line.span, problem, outcome, f"write {_version_entry(line)}", fix, effect)


@rule("OWU106", ERROR)
def newer_server_required(ext: Extension) -> Hits:
    '''The header requires a newer release than the target.

    The web editor refuses to save the file. The API and the import button do not check. If your server is
    newer than the target, name it with `owui-version`.

    Example:
        """
        title: Clock
    -   required_open_webui_version: 9.0.0
    +   required_open_webui_version: 0.9.0
        """

        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    check = version_check(ext)
    if check and check.is_refused and check.is_too_old:
        target = versions.show(ext.server)
        yield Hit(
            check.line.span,
            f"the header requires {quoted(check.line.value)} and the server is {target}",
            Outcome.EDITOR_REFUSES,
            f"upgrade the server, or write '{REQUIRED_VERSION}: {target}' if the file works there",
        )


@rule("OWU911", CONVENTION)
def unenforced_required_version(ext: Extension) -> Hits:
    '''`required_open_webui_version` is written so that no server enforces it.

    The web editor compares it as text, and a leading `>=` or quote sorts below every release. The target is
    new enough, but someone with an older server gets no warning.

    Fix: writes the bare number. Safe, since the target meets it. No fix if the text says more than one
    release.

    Example:
        """
        title: Clock
    -   required_open_webui_version: >= 0.9.0
    +   required_open_webui_version: 0.9.0
        """

        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    check = version_check(ext)
    if check and not check.is_too_old and not check.line.value[0].isalnum():
        yield _compared_as_text(ext, check.line, Outcome.WORKS_TODAY, "no server enforces it")

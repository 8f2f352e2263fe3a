"""OWU001, OWU002, OWU008 to OWU011 and OWU013: code that the server cannot load."""

from ..extension.base import Extension
from ..extension.loading import load_faults
from ..findings import Hit, Outcome
from ..plans.header import remove_bom
from ..python.classes import BASE_MODEL
from ..python.faults import syntax
from ..python.source import Source, Span
from .base import ERROR, Hits, outcome_of_error, quoted, rule


def syntax_hit(source: Source, error: SyntaxError) -> Hit:
    if fence := syntax.markdown_fence(source, error):
        problem = f"the Markdown fence {quoted(source.segment(fence).strip())} was pasted with the code"
        return Hit(fence, problem, Outcome.SAVE_FAILS, "delete the fence lines and all text outside them")
    start, end = source.line_span(min(error.lineno or 1, len(source.lines)))
    where = Span(min(start + max((error.offset or 1) - 1, 0), end), end)
    problem = f"{type(error).__name__}: {error.msg}"
    return Hit(where, problem, Outcome.SAVE_FAILS, "the save fails until this is corrected", effect="")


@rule("OWU001", ERROR)
def syntax_error(ext: Extension) -> Hits:
    '''The file is not valid Python.

    The server executes the file when it is saved. Under flake8, a file that does not parse is reported as
    E999 instead; this code then covers what parses but does not compile, such as `await` in a plain `def`,
    and a file over the size limit.

    Example:
        class Tools:
    -       async def now(self) -> str
    +       async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    if error := syntax.compile_failure(ext.index):
        yield syntax_hit(ext.source, error)


@rule("OWU002", ERROR)
def byte_order_mark(ext: Extension) -> Hits:
    '''The file starts with a UTF-8 byte order mark.

    Python skips the mark in a file, but the server executes the source as text, where it is a syntax error.
    Some Windows editors add it unseen.

    Fix: removes the mark. Safe if the header, which then takes effect, is safe on the terms of OWU101.

    Example:
    -   <BOM>class Tools:
    +   class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    if ext.source.has_bom:
        fix = remove_bom(ext)
        problem = "the file starts with a byte order mark"
        yield Hit(Span(0, 0), problem, Outcome.SAVE_FAILS, "save it as UTF-8 without BOM", fix)


@rule("OWU008", ERROR)
def relative_import(ext: Extension) -> Hits:
    '''The file imports from its own package, which it does not have.

    An extension is one file, executed as a module with no parent.

    Example:
        """
        title: Clock
        """
    -   from .clock import NOON
    +   NOON = "12:00"

        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return NOON
    '''
    relative = load_faults.relative_imports(ext)
    more = f" (here and in {len(relative) - 1} more places)" if len(relative) > 1 else ""
    for statement in relative:
        problem = f"an extension has no package to import from{more}"
        yield Hit(
            statement,
            problem,
            outcome_of_error(ext, statement),
            "copy the code into this file",
            once_for=True,
        )


@rule("OWU009", ERROR)
def own_file_read(ext: Extension) -> Hits:
    '''A method reads `__file__`, which is gone by then.

    `__file__` is a temporary file that the server deletes once the module has loaded.

    Example:
        from pathlib import Path

    +   SOURCE = Path(__file__).read_text()

        class Tools:
            async def size(self) -> int:
                """Count the characters of this tool."""
    -           return len(Path(__file__).read_text())
    +           return len(SOURCE)
    '''
    for call in load_faults.reads_of_own_file(ext):
        problem = "the server deletes __file__ after loading"
        yield Hit(
            call, problem, Outcome.RAISES, "read it at module level", effect="reading it in a call fails"
        )


@rule("OWU010", ERROR)
def python_312_syntax(ext: Extension) -> Hits:
    '''The file uses syntax that Python 3.11 does not accept.

    Open WebUI runs on 3.11 or 3.12. Reused quotes, backslashes and line breaks inside an f-string's braces,
    `type` statements and type parameters need 3.12. A linter that itself runs on 3.11 reports these as
    OWU001.

    Example:
        class Tools:
            async def greet(self, __user__: dict = None) -> str:
                """Greet the user."""
    -           return f"Hello {__user__["name"]}"
    +           return f"Hello {__user__['name']}"
    '''
    for node, what in syntax.newer_syntax(ext.source, ext.index):
        effect = "the save fails on a 3.11 server"
        yield Hit(
            node, f"{what} needs Python 3.12", Outcome.SAVE_MAY_FAIL, "write it the 3.11 way", effect=effect
        )


@rule("OWU011", ERROR, "Tools")
def unreadable_attribute(ext: Extension) -> Hits:
    '''Reading an attribute of `Tools` raises.

    To find the tools, the server reads every attribute of the instance when it saves, private ones too. A
    property that raises stops the save, and so do the attributes that `BaseModel` brings.

    Example:
        class Tools:
    -       @property
            def _token(self) -> str:
                raise RuntimeError("no token is set")

            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    if any(base in BASE_MODEL for base in ext.classes.foreign_bases(ext.cls)):
        problem = "the server cannot read the attributes of a BaseModel"
        yield Hit(ext.cls.node, problem, Outcome.SAVE_FAILS, "make Tools a plain class")
    for method in load_faults.raising_properties(ext):
        problem = f"the server reads the property {quoted(method.name)} and it raises"
        yield Hit(method.node, problem, Outcome.SAVE_FAILS, "make it a private method")


@rule("OWU013", ERROR)
def table_declared_again(ext: Extension) -> Hits:
    '''A table is declared on the server's `Base`, which refuses it the second time.

    The server executes the file again whenever it is saved, and its `Base` outlives the module. So the first
    save works, and every later one fails until the server is restarted.

    Example:
        from open_webui.internal.db import Base
        from sqlalchemy import Column, String

        class Visit(Base):
            __tablename__ = "clock_visit"
    +       __table_args__ = {"extend_existing": True}
            id = Column(String, primary_key=True)

        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    for cls in load_faults.tables_declared_once(ext):
        yield Hit(
            cls.node,
            f"the server's Base keeps the table of {quoted(cls.name)} when the file is loaded again",
            Outcome.SAVE_MAY_FAIL,
            """add '__table_args__ = {"extend_existing": True}'""",
            effect="every save after the first one fails",
        )

"""OWU001, OWU002 and OWU008 to OWU012: code that the server cannot load."""

import ast

from ..analysis import flow
from ..analysis.calls import at_load, in_use
from ..analysis.values import Instance
from ..extension.annotations import is_defined, is_postponed
from ..extension.base import Extension
from ..extension.members import offered_methods
from ..extension.models import BASE_MODEL
from ..extension.valves import valve_models
from ..findings import Hit, OldHit, Outcome
from ..plans.header import remove_bom
from ..python import syntax
from ..python.scopes import Function
from ..python.source import Source, Span, start_of
from .base import ERROR, Hits, quoted, rule
from .outcomes import failure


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
    relative = [
        node
        for node in ext.index.all(ast.ImportFrom)
        if node.level
        and not flow.enclosing_try(ext.index, node, *flow.IMPORT_ERRORS)
        and not any(flow.conditions(ext.index, node))
    ]
    if relative:
        first = min(
            relative, key=lambda node: (ext.index.scope_of(node) is not ext.index.module, start_of(node))
        )
        more = f" (here and in {len(relative) - 1} more places)" if len(relative) > 1 else ""
        message = f"an extension has no package to import from{more}, so {failure(ext, first)}"
        yield OldHit(first, f"{message}; copy the code into this file")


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
    for node in ext.index.reads("__file__"):
        scope = ext.index.scope_of(node)
        if scope in in_use(ext) and scope not in at_load(ext) and _is_opened(ext, node):
            yield OldHit(
                node,
                "the server deletes __file__ after loading, so reading it in a call fails; "
                "read it at module level",
            )


def _is_opened(ext: Extension, node: ast.Name) -> bool:
    call = ext.index.parents[node]
    callee = ext.old_values.path(call.func) if isinstance(call, ast.Call) else ""
    method = getattr(ext.index.parents[call], "attr", "")
    return callee == "builtins.open" or (
        callee == "pathlib.Path" and method in ("read_text", "read_bytes", "open")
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
        yield OldHit(
            node, f"{what} needs Python 3.12, so the save fails on a 3.11 server; write it the 3.11 way"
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
    if any(base in BASE_MODEL for base in ext.old_values.foreign_bases(ext.cls)):
        yield OldHit(
            ext.cls.node,
            "the server cannot read the attributes of a BaseModel, so the save fails; "
            "make Tools a plain class",
        )
    for method in ext.old_values.methods(ext.cls):
        is_read = {"property", "cached_property"} & {*method.decorator_names}
        if (
            is_read
            and method.node in ext.old_values.class_member(ext.cls, method.name)
            and _raises_when_new(ext, method)
        ):
            message = f"the server reads the property {quoted(method.name)} and it raises, so the save fails"
            yield OldHit(method.node, f"{message}; make it a private method")


def _raises_when_new(ext: Extension, method: Function) -> bool:
    """Whether a property raises outright, or behind `if not self.valves.x` with an empty default."""
    for statement in method.node.body[bool(method.docstring) :][:1]:
        match statement:
            case ast.Raise():
                return True
            case ast.If(test=ast.UnaryOp(op=ast.Not(), operand=ast.Attribute() as read), body=[ast.Raise()]):
                model = valve_models(ext).get("Valves")
                if model and ext.old_values.of(read.value) == Instance(model.cls):
                    defaults = [field.default for field in model.fields if field.name == read.attr]
                    is_set = bool(ext.index.stores(read.attr))
                    return not is_set and any(isinstance(d, ast.Constant) and not d.value for d in defaults)
    return False


@rule("OWU012", ERROR)
def undefined_at_load(ext: Extension) -> Hits:
    """Code that runs when the file loads uses a name that is not defined.

    Usually an import is missing. Only the server's log shows the NameError.

    Example:
    -   from pydantic import BaseModel
    +   from pydantic import BaseModel, Field

        class Filter:
            class Valves(BaseModel):
                priority: int = Field(default=0)

            def __init__(self):
                self.valves = self.Valves()

            async def inlet(self, body: dict) -> dict:
                return body
    """
    index = ext.index
    found: dict[str, ast.Name] = {}
    for scope in filter(
        None, [*(s for s in at_load(ext) if not isinstance(s, Function)), ext.method("__init__")]
    ):
        for name, reads in scope.reads.items():
            if (
                name not in scope.bindings
                and name not in index.module.bindings
                and not is_defined(ext, reads[0], scope)
            ):
                sure = [
                    node for node in reads if flow.is_unconditional(index, node) and _is_evaluated(ext, node)
                ]
                found.update({name: min(sure, key=start_of)} if sure and name not in found else {})
    for name, node in found.items():
        yield OldHit(
            node, f"{quoted(name)} is not defined when the file loads, so the save fails; import or define it"
        )


def _is_evaluated(ext: Extension, node: ast.Name) -> bool:
    """Not in an annotation that Python skips, nor in a tool's, which OWU307 reports."""
    for child, parent in ext.index.ancestors(node):
        if child is getattr(parent, "annotation", None) or child is getattr(parent, "returns", None):
            statement = ext.index.statement(parent)
            is_local = isinstance(parent, ast.AnnAssign) and isinstance(ext.index.scope_of(parent), Function)
            return not (
                is_postponed(ext) or is_local or ext.index.scopes.get(statement) in offered_methods(ext)
            )
    return True

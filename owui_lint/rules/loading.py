"""OWU0xx: faults that stop the file from loading, or change it as it loads."""

import ast
import re
from bisect import bisect_right

from ..analysis import flow, syntax
from ..analysis.annotations import is_defined, is_postponed
from ..analysis.calls import at_load, in_use
from ..analysis.extension import Extension, cached
from ..analysis.imports import read_import
from ..analysis.members import offered_methods
from ..analysis.models import BASE_MODEL
from ..analysis.recognise import shows_purpose
from ..analysis.scopes import Class, Function
from ..analysis.source import Span, start_of
from ..analysis.values import Instance, entry_names
from ..analysis.valves import valve_models
from ..server import hooks, loader, versions
from .base import ERROR, WARNING, Hit, Hits, quoted, rule
from .plans import strings
from .plans.steps import REPLACE, Fix, Step


def failure(ext: Extension, node: ast.AST) -> str:
    """What follows when a node raises."""
    is_at_load = ext.index.scope_of(node) in at_load(ext)
    return (
        "the save fails"
        if is_at_load and flow.is_unconditional(ext.index, node)
        else "it raises when it runs"
    )


def syntax_message(error: Exception) -> str:
    return f"{type(error).__name__}: {getattr(error, 'msg', error)}; the save fails until this is corrected"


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
    if error := syntax.compile_failure(ext):
        start = ext.source.offset(error.lineno or 1, (error.offset or 1) - 1)
        yield Hit(Span(start, ext.source.line_span(error.lineno or 1).end), syntax_message(error))


@rule("OWU002", ERROR)
def byte_order_mark(ext: Extension) -> Hits:
    '''The file starts with a UTF-8 byte order mark.

    Python skips the mark in a file, but the server executes the source as text, where it is a syntax error.
    Some Windows editors add it unseen.

    Fix: removes the mark. Safe.

    Example:
    -   <BOM>class Tools:
    +   class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    if ext.source.has_bom:
        message = "the file starts with a byte order mark, so the save fails; save it as UTF-8 without BOM"
        yield Hit(Span(0, 0), message, Fix("Remove the byte order mark", [Step(REPLACE, Span(-1, 0))]))


@cached
def _rewritten(ext: Extension) -> list[tuple[Span, ast.expr | ast.stmt]]:
    """Each place that the server rewrites, comments aside, with the string or statement around it."""
    source, index = ext.source, ext.index
    if not loader.REWRITTEN.search(source.text):
        return []
    spans = [Span(*match.span()) for match in re.finditer(rf"{loader.REWRITTEN.pattern}\w+", source.text)]
    lines = [source.position(span.start)[0] for span in spans]
    found: dict[Span, ast.expr | ast.stmt] = {}
    pending: list[ast.AST] = [index.tree]
    for node in pending:
        if isinstance(node, ast.expr | ast.stmt):
            first = min([node.lineno, *(item.lineno for item in getattr(node, "decorator_list", ()))])
            nearby = spans[bisect_right(lines, first - 1) : bisect_right(lines, node.end_lineno or first)]
            if not nearby or (isinstance(node, ast.stmt) and node not in index.parents):
                continue
            if isinstance(node, ast.Constant | ast.JoinedStr | ast.ImportFrom | ast.Raise | ast.YieldFrom):
                start, end = source.span(node)
                found |= {s: node for s in nearby if start <= s.start < end and _is_part_of(ext, s, node)}
            if isinstance(node, ast.JoinedStr):
                continue
        pending += ast.iter_child_nodes(node)
    return sorted(found.items(), key=lambda pair: pair[0])


def _is_part_of(ext: Extension, span: Span, node: ast.expr | ast.stmt) -> bool:
    """Whether the words are the node's own, and not a comment's inside it."""
    start = ext.source.span(node).start
    match node:
        case ast.ImportFrom():
            return span.start == start
        case ast.Raise(cause=operand) | ast.YieldFrom(value=operand):
            return operand is not None and ext.source.span(operand).start == span.start + len("from ")
    return strings.is_inside_literal(ext.source.text, Span(start, ext.source.span(node).end), span.start)


@rule("OWU003", ERROR)
def rewritten_code(ext: Extension) -> Hits:
    '''The server's import rewriting breaks a line of code.

    Before it runs a file, the server inserts `open_webui.` wherever the text has `from utils`, `from apps`,
    `from main` or `from config`. It does not look for the end of the word, or check that this is an import.

    Example:
    -   from configparser import ConfigParser
    +   import configparser

        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    for span, node in _rewritten(ext):
        words = ext.source.segment(span)
        change = f"the server rewrites {quoted(words)} to {quoted(loader.rewrite(words))}"
        if isinstance(node, ast.ImportFrom):
            if words.split()[1] not in loader.REWRITTEN_PACKAGES:
                is_caught = flow.enclosing_try(ext.index, node, *flow.IMPORT_ERRORS)
                outcome = "the import always fails" if is_caught else failure(ext, node)
                yield Hit(span, f"{change}, so {outcome}; write 'import {node.module}' instead")
        elif isinstance(node, ast.Raise | ast.YieldFrom):
            yield Hit(span, f"{change}, so the line raises NameError; rename what follows 'from'")


@rule("OWU004", WARNING)
def rewritten_text(ext: Extension) -> Hits:
    '''The server's import rewriting changes a string.

    `open_webui.` is inserted after every `from` that is followed by `utils`, `apps`, `main` or `config`, in
    strings and in a tool's docstring too. The stored source changes with it.

    Fix: splits the literal in two, or writes the space as `\\x20` inside triple quotes. The value stays the
    same. Safe. The header has to be reworded.

    Example:
        class Tools:
            async def origin(self) -> str:
                """Say where the train comes from."""
    -           return "from main station"
    +           return "from " "main station"
    '''
    seen: set[ast.AST] = set()
    prompts = {method.docstring for method in offered_methods(ext)} if _rewritten(ext) else set()
    for span, node in _rewritten(ext):
        if isinstance(node, ast.Constant | ast.JoinedStr) and node not in seen:
            seen.add(node)
            is_header = ext.header is not None and node is ext.header.statement.value
            if is_header and ext.header:
                is_read = any(
                    line.key.islower() and line.span.start <= span.start < line.span.end
                    for line in ext.header.lines
                )
            else:
                is_read = node in prompts or node not in _bare_strings(ext)
            if is_read:
                words = ext.source.segment(span)
                message = (
                    f"the server rewrites {quoted(words)} in this string to {quoted(loader.rewrite(words))}"
                )
                yield Hit(
                    span,
                    f"{message}; reword it, or split the literal after 'from '",
                    strings.protect_text(ext, node),
                )


@cached
def _bare_strings(ext: Extension) -> set[ast.expr]:
    return {statement.value for statement in ext.index.all(ast.Expr)}


@rule("OWU005", ERROR, "")
def no_entry_class(ext: Extension) -> Hits:
    '''No class has a name that the server looks for.

    The server takes the module-level name `Tools` for a tool, and `Pipe`, `Filter`, `Action` or `Event` for
    a function.

    Example:
        """
        title: Clock
        """

    -   class Tool:
    +   class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    kinds = [kind for kind in loader.FUNCTION_CLASSES if any(map(ext.has, hooks.of_class(kind, (0,))))]
    message = (
        "the file has no Tools, Pipe, Filter, Action or Event class, so the save fails; "
        f"rename {quoted(ext.cls.name)}"
    )
    yield Hit(ext.cls.node, f"{message} to '{kinds[0] if kinds else 'Tools'}'")


@rule("OWU006", ERROR)
def shadowed_entry_class(ext: Extension) -> Hits:
    '''The server loads something else in place of the entry class.

    A later import of the same name replaces the class. And a function's kind is the first name that the
    module binds among `Pipe`, `Filter`, `Action` and `Event`, be it an import or a data model; other
    classes are ignored.

    Example:
        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"

    -   from open_webui.models.tools import Tools
    +   from open_webui.models.tools import Tools as ToolTable
    '''
    index, kind = ext.index, ext.kind
    last = max(index.module.bindings[kind], key=start_of)
    if isinstance(last, ast.alias) and index.parents[index.statement(last)] is index.tree:
        is_table = read_import(index, last).path == "open_webui.models.tools.Tools"
        outcome = "the save fails" if is_table else "the server never sees the class"
        yield Hit(
            last,
            f"this import replaces the class {kind}, so {outcome}; import it under another name with 'as'",
        )
    if kind == "Tools":
        return
    place = loader.FUNCTION_CLASSES.index(kind)
    for earlier in loader.FUNCTION_CLASSES[:place]:
        for binding in index.module.bindings.get(earlier, ())[:1]:
            yield Hit(
                binding,
                f"the name {earlier} makes the server load this file as a "
                f"{earlier} and ignore {kind}; use another name",
            )
    for cls, name in entry_names(index).items():
        if name in loader.FUNCTION_CLASSES[place + 1 :] and _is_meant_as_entry(ext, cls, name):
            yield Hit(
                cls.node,
                f"the server loads this file as a {kind} and ignores {name}; "
                f"move {name} to a file of its own",
            )
    if kind == "Event" and ext.server < versions.EVENT_FUNCTIONS:
        yield Hit(
            ext.cls.node,
            f"{versions.show(ext.server)} has no event functions, so the save fails; they need 0.10.0",
        )


def _is_meant_as_entry(ext: Extension, cls: Class, kind: str) -> bool:
    has_hook = any(ext.values.class_member(cls, hook) for hook in hooks.of_class(kind))
    return has_hook and shows_purpose(ext.values, cls, kind) and not ext.values.references_to(cls)


@rule("OWU007", ERROR)
def uncallable_init(ext: Extension) -> Hits:
    '''The entry class cannot be built with no arguments.

    The server calls the class with nothing. Settings belong in `Valves`.

    Example:
        """
        title: Clock
        """

        class Tools:
    -       def __init__(self, zone: str):
    +       def __init__(self, zone: str = "UTC"):
                self._zone = zone

            async def now(self) -> str:
                """Tell the time."""
                return f"noon {self._zone}"
    '''
    init = ext.method("__init__")
    if not init or init.is_wrapped or ext.cls.node.decorator_list or ext.cls.node.keywords:
        return
    required = [parameter for parameter in init.parameters[1:] if parameter.is_required]
    if init.is_async or init.is_generator:
        yield Hit(
            init.node,
            "__init__ is not a plain function, so the save fails; make it a 'def' that returns nothing",
        )
    elif not init.parameters:
        yield Hit(init.node, "__init__ takes no self, so the save fails; add the parameter")
    elif required:
        message = (
            f"the server calls {ext.kind}() with no arguments, "
            f"so the save fails on {quoted(required[0].name)}"
        )
        yield Hit(required[0].node, f"{message}; give it a default, or make it a valve")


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
    for node in ext.index.all(ast.ImportFrom):
        is_guarded = node.level and (
            flow.enclosing_try(ext.index, node, *flow.IMPORT_ERRORS) or any(flow.conditions(ext.index, node))
        )
        if node.level and not is_guarded:
            yield Hit(
                node,
                f"an extension has no package to import from, so {failure(ext, node)}; "
                "copy the code into this file",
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
    for node in ext.index.reads("__file__"):
        scope = ext.index.scope_of(node)
        if scope in in_use(ext) and scope not in at_load(ext) and _is_opened(ext, node):
            yield Hit(
                node,
                "the server deletes __file__ after loading, so reading it in a call fails; "
                "read it at module level",
            )


def _is_opened(ext: Extension, node: ast.Name) -> bool:
    call = ext.index.parents[node]
    callee = ext.values.path(call.func) if isinstance(call, ast.Call) else ""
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
    for node, what in syntax.newer_syntax(ext):
        yield Hit(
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
    if any(base in BASE_MODEL for base in ext.values.foreign_bases(ext.cls)):
        yield Hit(
            ext.cls.node,
            "the server cannot read the attributes of a BaseModel, so the save fails; "
            "make Tools a plain class",
        )
    for cls in ext.values.lineage(ext.cls):
        for method in ext.index.children(cls):
            if isinstance(method, Function) and {"property", "cached_property"} & {*method.decorator_names}:
                is_used = ext.values.class_member(ext.cls, method.name)[:1] == [method.node]
                if is_used and _raises_when_new(ext, method):
                    message = (
                        f"the server reads the property {quoted(method.name)} and it raises, "
                        "so the save fails"
                    )
                    yield Hit(method.node, f"{message}; make it a private method")


def _raises_when_new(ext: Extension, method: Function) -> bool:
    """Whether a property raises outright, or behind `if not self.valves.x` with an empty default."""
    for statement in method.node.body[bool(method.docstring) :][:1]:
        match statement:
            case ast.Raise():
                return True
            case ast.If(test=ast.UnaryOp(op=ast.Not(), operand=ast.Attribute() as read), body=[ast.Raise()]):
                model = valve_models(ext).get("Valves")
                if model and ext.values.of(read.value) == Instance(model.cls):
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
        yield Hit(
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

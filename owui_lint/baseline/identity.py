"""What makes a finding the same one after its file has been edited, formatted or partly fixed.

It is the rule, the definitions around the finding, and the words of the code that it marks. Stored baselines
depend on every step here, so a change needs a new `store.VERSION`.
"""

import ast
import re
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from ..lint import Finding
from ..python.source import Source, end_of, start_of
from .store import Entry

Position = tuple[int, int]  # as `ast` counts

_NOTHING = "-"
_NO_CONTEXT = "000000"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_WORD = re.compile(r"[^\W_]+")
# Fixes add and remove these, as when `time.sleep(n)` becomes `await asyncio.sleep(n)`.
_WORDS_OF_FIXES = {
    "async",
    "asyncio",
    "functools",
    "get",
    "getattr",
    "none",
    "partial",
    "thread",
    "time",
    "to",
}


class Identifier:
    """Makes the entries for one file's findings. `tree` is None if the file does not parse."""

    def __init__(self, source: Source, tree: ast.Module | None) -> None:
        self._source = source
        self._tree = tree or ast.Module([], [])
        self._children: dict[ast.AST, list[ast.AST]] = {}
        self._digests: dict[ast.AST, str] = {}

    def entry(self, finding: Finding) -> Entry:
        start = self._position(finding.line, finding.column)
        end = self._position(finding.end_line, finding.end_column)
        path = self._path_to(start, end)
        scope = ".".join(node.name for node in path if isinstance(node, _DEFINITIONS)) or _NOTHING
        node = path[-1]
        if isinstance(node, ast.Module) or (_has_free_text(node) and (start, end) != _extent(node)):
            return Entry(finding.code, scope, _NOTHING, self._digest_of_text(finding), _NO_CONTEXT)
        parent = path[-2]
        is_docstring = isinstance(node, ast.Constant) and isinstance(parent, ast.Expr)
        if is_docstring or isinstance(node, _DEFINITIONS):
            return Entry(finding.code, scope, _NOTHING, _digest([]), _NO_CONTEXT)
        # Two calls of one function differ in their arguments.
        if isinstance(parent, ast.Call) and parent.func is node:
            node = parent
        return Entry(finding.code, scope, _label(node), self._digest_of(_core(node)), self._context(path))

    def _position(self, line: int, column: int) -> Position:
        before = self._source.lines[line - 1][: column - 1]
        return line, len(before.encode(errors="replace"))

    def _path_to(self, start: Position, end: Position) -> list[ast.AST]:
        """The nodes that hold all of a stretch of text, from the module inwards."""
        path: list[ast.AST] = [self._tree]
        while True:
            children = self._children_of(path[-1])
            place = bisect_right(children, start, key=_start)
            if not place or end_of(children[place - 1]) < end:
                return path
            path.append(children[place - 1])

    def _children_of(self, node: ast.AST) -> list[ast.AST]:
        if node not in self._children:
            self._children[node] = sorted(_placed_children(node), key=_start)
        return self._children[node]

    def _digest_of(self, node: ast.AST) -> str:
        if node not in self._digests:
            self._digests[node] = _digest(_texts(node))
        return self._digests[node]

    def _digest_of_text(self, finding: Finding) -> str:
        end = finding.end_column - 1 if finding.end_line == finding.line else None
        return _digest([self._source.lines[finding.line - 1][finding.column - 1 : end]])

    def _context(self, path: list[ast.AST]) -> str:
        """It only decides which of several findings that are otherwise alike is the new one."""
        depth = max(depth for depth, node in enumerate(path) if isinstance(node, ast.stmt))
        parent, statement = path[depth - 1], path[depth]
        if isinstance(statement, _DEFINITIONS):
            return _NO_CONTEXT
        siblings = self._children_of(parent)
        place = bisect_right(siblings, _start(statement), key=_start) - 1
        before = siblings[place - 1] if place else parent
        after = siblings[place + 1] if place + 1 < len(siblings) else parent
        return "".join(self._digest_of(node)[:2] for node in (statement, before, after))


def _start(node: ast.AST) -> Position:
    decorators = getattr(node, "decorator_list", None)
    return start_of(decorators[0] if decorators else node)


def _placed_children(node: ast.AST) -> Iterator[ast.AST]:
    """The nearest nodes below that have a position. Python 3.11 has none for the pieces of an f-string."""
    for child in ast.iter_child_nodes(node):
        is_piece = isinstance(node, ast.JoinedStr) or child is getattr(node, "format_spec", None)
        if is_piece or not hasattr(child, "lineno"):
            yield from _placed_children(child)
        else:
            yield child


def _extent(node: ast.AST) -> tuple[Position, Position]:
    return start_of(node), end_of(node)


def _has_free_text(node: ast.AST) -> bool:
    """Whether a finding may mark a part of it that is no node: a name, a comment, or words in a string."""
    return isinstance(node, (*_DEFINITIONS, ast.Constant, ast.JoinedStr))


def _core(node: ast.AST) -> ast.AST:
    """The part of a node that says which one it is, and that fixes to other findings leave alone."""
    match node:
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
            return target
        case ast.arg(arg=name) | ast.ImportFrom(module=str(name)):
            return ast.Name(name)
    return node


def _label(node: ast.AST) -> str:
    """Names only. A string might be a secret."""
    node = _core(node)
    names = []
    while isinstance(node, ast.Call | ast.Attribute | ast.Subscript | ast.Await | ast.Expr):
        if isinstance(node, ast.Attribute):
            names.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    match node:
        case ast.Name(id=name) | ast.alias(name=name) | ast.keyword(arg=str(name)):
            names.append(name)
    return ".".join(reversed(names[:3])) or _NOTHING


def _texts(top: ast.AST) -> Iterator[str]:
    """The names and constants in a node, without the statements that it holds."""
    pending = [top]
    while pending:
        node = pending.pop()
        pending += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.stmt))
        if isinstance(node, ast.Constant):
            # `str` refuses a very long integer.
            yield hex(node.value) if type(node.value) is int else str(node.value)
        else:
            yield from (value for _, value in ast.iter_fields(node) if isinstance(value, str))


def _digest(texts: Iterable[str]) -> str:
    words = set(_WORD.findall(" ".join(texts).lower())) - _WORDS_OF_FIXES
    return f"{zlib.crc32(' '.join(sorted(words)).encode()):08x}"

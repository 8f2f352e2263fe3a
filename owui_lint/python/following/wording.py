"""Whether a text is also part of other values, such as a function's results."""

import ast
from collections.abc import Iterable

from ..evaluation.objects import OwnFunction
from ..order.places import item_access
from ..program import Program
from ..scopes import last_name, text_of
from ..source import start_of
from .tracing import own_call

_PUT_INTO_WORDS = ("builtins.str", "builtins.repr", "json.dumps")
_NO_DATA = (ast.alias, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Wording:
    """All that some expressions may be made of. It errs towards too much."""

    def __init__(self, program: Program, wholes: Iterable[ast.AST]) -> None:
        self._program = program
        self._parts: set[ast.AST] = set()
        for whole in sorted(wholes, key=start_of):
            self._parts.update(program.origins.ingredients(whole, self._keeps_wording))
        self._constants = [text for part in self._parts if (text := text_of(part))]
        self._called = {last_name(part) for part in self._parts if isinstance(part, ast.Call)}

    def _keeps_wording(self, node: ast.AST) -> bool:
        """Neither what comes back from a request, nor a generator, holds the arguments that went into it."""
        if node in self._parts:
            return False  # It has been taken apart already.
        if isinstance(node, ast.Call):
            return not self._program.values.of(node.func).each(OwnFunction)
        return not isinstance(node, ast.Await)

    def includes(self, text: ast.AST) -> bool:
        """Whether the text itself is in them, or else each of the values that it is put together from."""
        if (written := text_of(text)) is not None:
            return not written.strip() or any(written.strip() in other for other in self._constants)
        pending, seen = [text], {text}
        for node in pending:
            if node in self._parts and not isinstance(node, _NO_DATA):
                continue
            pieces = [piece for piece in self._pieces(node) if not isinstance(piece, ast.Constant)]
            if not pieces:
                return False
            pending += [piece for piece in pieces if piece not in seen]
            seen.update(pieces)
        return True

    def _pieces(self, node: ast.AST) -> list[ast.AST]:
        program = self._program
        if isinstance(getattr(node, "ctx", None), ast.Store) or isinstance(node, ast.Name | ast.arg):
            return list(program.origins.before(node))
        if isinstance(node, ast.Attribute) and (stores := list(program.origins.before(node))):
            return stores
        if access := item_access(node):
            return [access[0]]
        match node:
            case ast.Attribute(value=value) | ast.FormattedValue(value=value) | ast.Subscript(value=value):
                return [value]
            case ast.JoinedStr(values=values) | ast.BoolOp(values=values):
                return [*values]
            case ast.BinOp():
                return [node.left, node.right]
            case ast.IfExp():
                return [node.body, node.orelse]
            case ast.Call() if program.values.path(node.func) in _PUT_INTO_WORDS:
                return [*node.args[:1]]
            case ast.Call(func=ast.Attribute(attr="join" | "format")):
                return [*node.args]
            case ast.Call(func=ast.Attribute(value=owner)) if not node.args and not own_call(program, node):
                return [owner]
            case ast.Call() if last_name(node) in self._called:
                return [*node.args]
        return []

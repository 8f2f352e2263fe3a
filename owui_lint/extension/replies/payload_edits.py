"""Whether a filter's hook plainly edits its payload, and so neither refuses a request nor fails to redact."""

import ast

from ...python.idleness import is_log_call
from ...python.scopes import Function
from ..base import Extension
from ..handed.shapes import Channel, Handed, Payload
from ..reach import run_by
from .reply_edits import is_copy

_BRANCHES = (ast.If, ast.For)
_MUTATORS = ("append", "insert", "extend", "update", "setdefault", "pop", "remove", "clear")


def only_edits_payload(ext: Extension, hook: Function) -> bool:
    proof = _Proof(ext)
    if not proof.holds_for(hook.node.body):
        return False
    # A hook that looks at what was said, and changes none of it, may have meant to.
    lookups = [
        node for scope in run_by(ext, hook) for node in (*scope.all(ast.Subscript), *scope.all(ast.Call))
    ]
    return proof.edits_messages or not any(proof.has_key(node, "content") for node in lookups)


class _Proof:
    def __init__(self, ext: Extension) -> None:
        self._ext = ext
        self.edits_messages = False
        self._effects = 0  # the edits and refusals so far

    def holds_for(self, block: list[ast.stmt]) -> bool:
        return all(map(self._is_plain, block))

    def _is_plain(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Pass() | ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Constant()):
                return True
            case ast.Raise():
                self._effects += 1
                return True
            case ast.If() | ast.For():
                return all(self._has_effect(block) for block in (statement.body, statement.orelse) if block)
            case ast.Assign(targets=targets) | ast.Delete(targets=targets):
                return all(map(self._is_plain_target, targets))
            case ast.AugAssign(target=target) | ast.AnnAssign(target=target):
                return self._is_plain_target(target)
            case ast.Expr(value=ast.Await(value=ast.Call(func=callee))):
                return self._ext.values.of(callee).without_none.are_all(Channel)
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr=name))) if name in _MUTATORS:
                return self._edits(owner, None)
            case ast.Expr(value=ast.Call() as call):
                return is_log_call(self._ext.program, call)
        return False

    def _has_effect(self, block: list[ast.stmt]) -> bool:
        """A branch that only reports may be the one that blocks."""
        before = self._effects
        if not self.holds_for([statement for statement in block if not isinstance(statement, _BRANCHES)]):
            return False
        branches: list[ast.stmt] = [statement for statement in block if isinstance(statement, _BRANCHES)]
        only_reports = self._effects == before and any(isinstance(each, ast.Expr) for each in block)
        return not only_reports and self.holds_for(branches) and self._effects > before

    def _is_plain_target(self, target: ast.expr) -> bool:
        if isinstance(target, ast.Subscript):
            return self._edits(target.value, target.slice)
        return isinstance(target, ast.Name) and bool(self._ext.flow.readers(target, target.id))

    def _edits(self, owner: ast.expr, key: ast.expr | None) -> bool:
        """Whether a container is the payload or a part of it, and no copy."""
        ext = self._ext
        way = ext.origins.ingredients(owner)
        if not ext.values.of(owner).each(Handed) or any(is_copy(ext, step) for step in way):
            return False
        parts = [step for step in way if isinstance(step, ast.expr)]
        if not any(ext.values.of(part).each(Payload) for part in parts):
            return False
        is_a_part = not ext.values.of(owner).each(Payload)
        is_in_messages = is_a_part and any(self.has_key(part, "messages") for part in parts)
        self.edits_messages |= is_in_messages or (key is not None and ext.containers.key(key) == "messages")
        self._effects += 1
        return True

    def has_key(self, node: ast.expr, key: str) -> bool:
        return any(value.key == key for value in self._ext.values.of(node).each(Handed))

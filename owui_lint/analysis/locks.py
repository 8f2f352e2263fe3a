"""Whether a thread lock is held where a node runs."""

import ast
import re

from ..extension.base import Extension, cached
from ..python.scopes import Scope, last_name

# `_cache_lock` and `threading.RLock()`, but not `clock` or `block`.
_LOCK = re.compile(r"(?<![a-z])(?i:r?locks?|mutex)(?![a-z])|Lock|(?i:semaphore)|threading\.Condition")


def _is_lock(ext: Extension, node: ast.expr) -> bool:
    named = node.value if isinstance(node, ast.Subscript) else node
    return bool(_LOCK.search(f"{ext.old_values.path(node)} {last_name(named)}"))


def holds_thread_lock(ext: Extension, node: ast.AST) -> bool:
    """If the node awaited, a second call could wait for the same lock, and stop the event loop for good."""
    blocks = [parent for _, parent in ext.index.ancestors(node) if isinstance(parent, ast.With)]
    return ext.index.scope_of(node) in _acquiring(ext) or any(
        _is_lock(ext, item.context_expr) for block in blocks for item in block.items
    )


@cached
def _acquiring(ext: Extension) -> set[Scope]:
    return {
        ext.index.scope_of(call)
        for call in ext.index.calls("acquire")
        if not isinstance(ext.index.parents[call], ast.Await)
        and isinstance(call.func, ast.Attribute)
        and _is_lock(ext, call.func.value)
    }

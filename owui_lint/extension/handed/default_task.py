"""Tests that expect a chat's `__task__` to be `TASKS.DEFAULT`."""

import ast
from collections.abc import Iterator

from ...python.evaluation.value import NONE
from ...server import hooks
from ..base import Extension
from ..reach import may_run
from .shapes import Handed

_DEFAULT = "open_webui.constants.TASKS.DEFAULT"


def default_task_tests(ext: Extension) -> Iterator[ast.Compare]:
    """Those that alone decide a branch, and to which a chat gets."""
    defaults = [node for node in ext.index.attributes.get("DEFAULT", ()) if ext.names.path(node) == _DEFAULT]
    for use in ext.graph.trail(defaults, lambda _: False):
        test = use.site
        if not isinstance(test, ast.Compare) or isinstance(test.ops[0], ast.In | ast.NotIn):
            continue
        task = ext.values.of(test.comparators[0] if test.left is use.node else test.left)
        is_none_in_chat = NONE in task and any(value.key == hooks.TASK for value in task.each(Handed))
        decides = getattr(ext.index.parents[test], "test", None) is test
        if is_none_in_chat and decides and may_run(ext, test):
            yield test

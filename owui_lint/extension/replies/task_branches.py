"""A pipe's branch for some background tasks, which leaves the others to its whole work."""

import ast
from typing import NamedTuple

from ...python.evaluation.library import Imported
from ...python.evaluation.objects import OwnFunction
from ...python.evaluation.value import UNKNOWN
from ...python.following.uses import How
from ...python.idleness import is_idle_call
from ...python.source import end_of, start_of
from ...python.supposing import Open
from ..base import Extension
from .tasks import in_tasks, task_reads


class TaskBranch(NamedTuple):
    """A branch that answers some of a chat's tasks in short, while the others go on to the pipe's work."""

    test: ast.expr
    missed: list[str]


def partial_task_branch(ext: Extension) -> TaskBranch | None:
    comparisons = _task_comparisons(ext)
    if not comparisons:
        return None
    verdicts = {
        task: [supposed.value(test) for test in comparisons] for task, supposed in in_tasks(ext).items()
    }
    if any(isinstance(verdict, Open) for each in verdicts.values() for verdict in each):
        return None
    missed = [task for task, each in verdicts.items() if not any(each)]
    for test in comparisons if missed else []:
        branch = ext.index.statement(test)
        is_taken = any(supposed.value(test) for supposed in in_tasks(ext).values())
        if is_taken and isinstance(branch, ast.If) and _spares_work(ext, branch):
            return TaskBranch(test, missed)
    return None


def _task_comparisons(ext: Extension) -> list[ast.Compare]:
    """Empty unless the name of the task is only printed, and compared with `==` or `in`."""
    found = set()
    for use in (use for read in task_reads(ext) for use in ext.graph.uses(read)):
        site = use.site
        if isinstance(site, ast.Compare) and isinstance(site.ops[0], ast.Eq | ast.In):
            found.add(site)
        elif use.how is not How.FORMATTED and not (
            isinstance(site, ast.Call) and is_idle_call(ext.program, site)
        ):
            return []
    return sorted(found, key=start_of)


def _spares_work(ext: Extension, branch: ast.If) -> bool:
    if ext.program.control.passes(branch.body):
        return False
    calls = ext.index.scope_of(branch).all(ast.Call)
    later = [call for call in calls if start_of(call) > end_of(branch.body[-1])]
    return any(_is_work(ext, call) for call in later)


def _is_work(ext: Extension, call: ast.Call) -> bool:
    callee = ext.values.of(call.func).only
    is_outside = callee is UNKNOWN or isinstance(callee, Imported | OwnFunction) or callee.is_async
    return is_outside and not is_idle_call(ext.program, call)

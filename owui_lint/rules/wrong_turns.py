"""OWU431 and OWU520: code that always goes another way than it reads."""

import ast

from ..extension.base import Extension
from ..extension.handed.default_task import default_task_tests
from ..extension.liveness import is_live
from ..findings import Hit, Outcome
from ..python.faults.overridden_results import overridden_results
from ..server import hooks
from .base import ERROR, Hits, rule


@rule("OWU431", ERROR)
def return_in_finally(ext: Extension) -> Hits:
    '''A `return` in `finally` replaces what the `try` returns.

    Example:
        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                try:
                    return "noon"
                finally:
                    print("Asked for the time")
    -               return "unknown"
    '''
    for last, lost in overridden_results(ext.program):
        if is_live(ext, last) and is_live(ext, lost):
            yield Hit(
                last,
                "a 'return' in 'finally' always has the last word",
                Outcome.RESULT_LOST,
                "move it below the 'try' statement",
                effect=f"the result on line {lost.lineno} is lost",
            )


@rule("OWU520", ERROR, "Pipe")
def chat_taken_for_task(ext: Extension) -> Hits:
    """A pipe tells a chat from a background task by comparing `__task__` with `TASKS.DEFAULT`.

    In a chat `__task__` is None. `TASKS.DEFAULT` is a function, which no task equals.

    Example:
    -   from open_webui.constants import TASKS
    -
        class Pipe:
            async def pipe(self, body: dict, __task__: str = None):
    -           if __task__ != TASKS.DEFAULT:
    +           if __task__:
                    return "A title"
                return "The answer"
    """
    for test in default_task_tests(ext):
        is_negated = isinstance(test.ops[0], ast.NotEq | ast.IsNot)
        yield Hit(
            test,
            "in a chat __task__ is None, and not TASKS.DEFAULT",
            Outcome.WRONG_VALUE,
            f"write 'if {'' if is_negated else 'not '}{hooks.TASK}:'",
            effect="every chat is taken for a background task",
            once_for=test,
        )

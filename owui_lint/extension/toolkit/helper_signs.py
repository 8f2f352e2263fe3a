"""The signs that a public method is meant for the file's own use, and not for the model."""

import ast
import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from ...python.evaluation.objects import Instance, OwnFunction
from ...python.scopes import Class, Parameter, Scope, is_none
from ...server import hooks
from ..base import Extension
from .annotations import NOT_JSON, Type, read_type
from .argument_uses import is_used_as_object

if TYPE_CHECKING:
    from .tools import Tool

FOREIGN_HOOK = "the server calls such a hook only on a function"

_FUNCTION_HOOKS = ("inlet", "outlet", "pipe", "action")
_SAYS_SO = r"(?i)\s*(an? )?(internal|helper|private)\b"
_HABIT = 8  # the number of tools from which what they all do counts as the rule
_CALLED = "it is called in this file and"


class Signs:
    """Judges each method beside the sure tools: those that no other method calls."""

    def __init__(self, ext: Extension, public: list["Tool"]) -> None:
        self.ext = ext
        self._callers = {tool: self._callers_of(tool) for tool in public}
        sure = [tool for tool in public if not self._callers[tool] and not _is_foreign_hook(tool)]
        with_parameters = [tool for tool in sure if tool.parameters]
        self._documented = Counter(tool.is_documented for tool in sure)
        self._all_annotate = bool(with_parameters) and all(map(_is_annotated, with_parameters))
        self._all_explain = bool(with_parameters) and all(
            tool.explains_parameters for tool in with_parameters
        )
        self._any_explains = any(tool.explains_parameters for tool in with_parameters)
        self._all_async = bool(sure) and all(tool.function.is_async for tool in sure)
        self._all_take_injected = bool(sure) and all(tool.takes_injected for tool in sure)
        self._sure = sure

    @cached_property
    def _results(self) -> set[str | Class]:
        return {self._result(tool).head for tool in self._sure}

    def _callers_of(self, tool: "Tool") -> list[Scope]:
        """A demo or a test builds an instance of its own, and uses the method as the model would."""
        index = self.ext.index
        found = []
        for node in self.ext.calls.references(tool.function):
            # Neither `alias = method` nor `method.__doc__ = ...` is a call.
            is_use = not isinstance(index.parents[node], ast.Attribute | ast.Assign)
            scope = index.scope_of(node)
            if is_use and scope is not tool.function and self._is_extension_code(node, scope):
                found.append(scope)
        return found

    def _is_extension_code(self, reference: ast.expr, scope: Scope) -> bool:
        lineage = self.ext.classes.lineage(self.ext.cls)
        outer: Scope | None = scope
        while outer and outer not in lineage:
            outer = outer.parent
        if outer or not isinstance(reference, ast.Attribute):
            return bool(outer)
        # Code outside the class counts if the class has handed itself to it.
        origins = self.ext.origins.of(reference.value)
        return any(self.ext.index.scope_of(origin).parent in lineage for origin in origins)

    def evidence(self, tool: "Tool") -> str | None:
        is_called = bool(self._callers[tool])
        if not is_called and tool.name in hooks.LIFECYCLE:
            return None
        if not is_called and _is_foreign_hook(tool):
            return FOREIGN_HOOK
        if is_called or not tool.explains_parameters:
            for parameter in tool.parameters:
                if self._only_code_can_pass(tool, parameter, is_called):
                    return f"only code could pass its '{parameter.name}'"
        return self._of_called(tool) if is_called else self._of_uncalled(tool)

    def _of_uncalled(self, tool: "Tool") -> str | None:
        is_odd_one_out = not tool.is_documented and self._documented[True] >= self._documented[False]
        return "it has no docstring, unlike the tools" if is_odd_one_out and not tool.takes_injected else None

    def _of_called(self, tool: "Tool") -> str | None:
        function = tool.function
        if not function.is_generator and all(map(is_none, function.results)):
            return f"{_CALLED} returns nothing"
        if not tool.is_documented:
            # Where the tools go without docstrings too, the lack of one says nothing.
            is_usual = self._documented[False] > max(self._documented[True], 1)
            is_like_the_tools = is_usual and self._result(tool).head == "str"
            return None if is_like_the_tools else "it has no docstring and is called in this file"
        if tool.is_patched:
            return None
        if re.match(_SAYS_SO, tool.text):
            return f"{_CALLED} its docstring says so"
        if self._result_suits_only_code(tool):
            return f"{_CALLED} its result suits only code"
        difference = self._difference(tool)
        return difference and f"{_CALLED}, unlike the tools, {difference}"

    def _result(self, tool: "Tool") -> Type:
        return read_type(self.ext, tool.node.returns)

    def _result_suits_only_code(self, tool: "Tool") -> bool:
        result = self._result(tool)
        if any(choice.head in NOT_JSON or choice.head == "bytes" for choice in result.choices):
            return True
        # A tool may return a page and its context as a pair.
        if any(choice.head == "tuple" for choice in result.choices) and not tool.takes_injected:
            return True
        return self.ext.summaries.returns(tool.function).are_all(OwnFunction)

    def _difference(self, tool: "Tool") -> str | None:
        """One marked difference from all the sure tools, or several slight ones."""
        explains_nothing = bool(tool.parameters) and not tool.explains_parameters
        if self._all_explain and explains_nothing:
            return "describes no parameter"
        if self._all_annotate and not _is_annotated(tool):
            return "is not annotated"
        if self._breaks_result_habit(tool):
            return "has another kind of result"
        slight = {
            "is not async": self._all_async and not tool.function.is_async,
            "takes no injected argument": self._all_take_injected and not tool.takes_injected,
            "has another kind of result": self._has_other_result(tool),
            "serves only private methods": all(scope.name.startswith("_") for scope in self._callers[tool]),
            "describes no parameter": self._any_explains and explains_nothing,
        }
        found = [words for words, holds in slight.items() if holds]
        needed = 3 if tool.explains_parameters else 2
        return " and ".join(found[:2]) if len(found) >= needed else None

    def _breaks_result_habit(self, tool: "Tool") -> bool:
        """Many tools all declare one kind of result, and nothing shows that this one is for the model."""
        if tool.explains_parameters or tool.takes_injected or not self._has_other_result(tool):
            return False
        declaring = [other for other in self._sure if other.node.returns]
        is_for_reading = self._result(tool).head == "str"
        return len(declaring) >= _HABIT and len(self._results - {"any"}) == 1 and not is_for_reading

    def _has_other_result(self, tool: "Tool") -> bool:
        is_declared = tool.node.returns is not None and bool(self._results - {"any"})
        return is_declared and self._result(tool).head not in self._results

    def _only_code_can_pass(self, tool: "Tool", parameter: Parameter, is_called: bool) -> bool:
        heads = [choice.head for choice in tool.types[parameter.name].choices]
        if all(head in NOT_JSON or head == "bytes" for head in heads):
            # In a method that nothing calls, any other such type is a mistake in a real tool.
            return is_called or all(str(head).lower().endswith("callable") for head in heads)
        is_spare = parameter.default is not None and not is_called and tool.is_documented
        if heads != ["any"] or is_spare:
            return False
        return is_used_as_object(self.ext, parameter) or (is_called and self._is_given_object(parameter))

    def _is_given_object(self, parameter: Parameter) -> bool:
        """Whether a caller passes an injected argument, a function, or an object of the file's own."""
        if self.ext.values.bound(parameter.node).each(Instance):
            return True
        origins = self.ext.origins.of(parameter.node)
        return any(isinstance(origin, ast.arg) and origin.arg in hooks.ALL_INJECTED for origin in origins)


def _is_annotated(tool: "Tool") -> bool:
    return all(parameter.node.annotation for parameter in tool.parameters)


def _is_foreign_hook(tool: "Tool") -> bool:
    """`inlet(self, body)` or `on_inlet(self, body)`, as a filter would have it."""
    takes_payload = bool(tool.parameters) and tool.parameters[0].name == "body"
    return takes_payload and tool.name.removeprefix("on_") in _FUNCTION_HOOKS

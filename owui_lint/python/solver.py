"""Answers questions that depend on each other, in circles too, the same in whatever order they are asked.

A question that is still being worked out gives its answer so far, which starts empty. Whoever used such
an answer is asked again when it changes, and nothing is kept until all have settled.
"""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

# A deeper question waits in the queue instead of on the stack. This changes no answer.
MAX_DEPTH = 50
# An answer that keeps changing is given up.
MAX_CHANGES = 40


class _Question:
    __slots__ = ("answer", "askers", "changes", "is_queued", "is_unsettled", "key", "last_resort", "work")

    def __init__(self, key: Hashable, work: Callable[[Any], Any], empty: Any, last_resort: Any) -> None:
        self.key = key
        self.work = work
        self.answer = empty
        self.last_resort = last_resort
        self.askers: dict[_Question, None] = {}
        self.changes = 0
        self.is_queued = False
        self.is_unsettled = False  # whether its answer rests on one that may still change


class Solver:
    def __init__(self) -> None:
        self.settled: dict[Hashable, Any] = {}
        self._open: dict[Hashable, _Question] = {}
        self._queue: deque[_Question] = deque()
        self._stack: list[_Question] = []

    def answer(self, key: K, work: Callable[[K], T], empty: T, last_resort: T) -> T:
        """`work(key)`, worked out once. It may ask further questions, but must keep no answer itself."""
        found: T | None = self.settled.get(key)
        if found is not None:
            return found
        question = self._open.get(key)
        if question is None:
            question = self._open[key] = _Question(key, work, empty, last_resort)
            if len(self._stack) < MAX_DEPTH:
                self._work_on(question)
            else:
                self._enqueue(question)
        if not self._stack:
            self._settle()
        elif key in self._open:
            asker = self._stack[-1]
            asker.is_unsettled = True
            question.askers[asker] = None
        answer: T = question.answer
        return answer

    def answer_directly(self, key: K, work: Callable[[K], T]) -> T:
        """The same, and cheaper, for work that cannot lead back to itself but through another question."""
        if not self._stack:
            self.settled[key] = answer = work(key)
            return answer
        asker = self._stack[-1]
        was_unsettled, asker.is_unsettled = asker.is_unsettled, False
        answer = work(key)
        if not asker.is_unsettled:
            self.settled[key] = answer
            asker.is_unsettled = was_unsettled
        return answer

    def _work_on(self, question: _Question) -> None:
        question.is_unsettled = False
        self._stack.append(question)
        answer = question.work(question.key) if question.changes < MAX_CHANGES else question.last_resort
        self._stack.pop()
        if not question.is_unsettled:
            self.settled[question.key] = answer
            del self._open[question.key]
        if question.askers and answer != question.answer:
            question.changes += 1
            for asker in question.askers:
                self._enqueue(asker)
        question.answer = answer

    def _enqueue(self, question: _Question) -> None:
        if not question.is_queued:
            question.is_queued = True
            self._queue.append(question)

    def _settle(self) -> None:
        while self._queue:
            question = self._queue.popleft()
            question.is_queued = False
            if question.key in self._open:
                self._work_on(question)
        for key, question in self._open.items():
            self.settled[key] = question.answer
            question.askers.clear()  # They may form a circle, which only the garbage collector would free.
        self._open.clear()

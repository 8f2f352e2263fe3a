"""OWU9xx: advice that is off unless it is selected by name."""

import ast

from ..extension.base import Extension
from ..extension.loading.requirements import requirements_line
from ..extension.reach import at_load
from ..extension.replies.events import events_sent, values_of
from ..extension.replies.tasks import task_reads
from ..extension.running.loop import blocking_calls
from ..extension.toolkit.tools import intended
from ..findings import Hit, Outcome
from ..python.endings import escaping_raises
from ..python.evaluation.value import constant, one
from ..server import versions
from .base import CONVENTION, ERROR, WARNING, Hits, listed, quoted, rule

_RUN_CODE = ("builtins.eval", "builtins.exec", "subprocess.Popen")
_DEAD_FLAGS = {
    "citation": (versions.CITATION_FLAG_DEAD, "is never acted on", "remove it, and emit 'citation' events"),
    "file_handler": (versions.NATIVE_CALLING, "acts only in legacy function calling", "remove it"),
}


@rule("OWU901", CONVENTION)
def incomplete_header(ext: Extension) -> Hits:
    '''The file has no header, or its header has no title or version.

    The server needs neither. The title prefills the editor's form, and the version tells an admin what is
    installed.

    Example:
    +   """
    +   title: Clock
    +   version: 1.0.0
    +   """
    +
        class Tools:
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    if not ext.header:
        remedy = 'start it with a """ block that holds lines such as "title: Clock" and "version: 1.0.0"'
        yield Hit(
            ext.cls.node,
            "the file has no header",
            Outcome.WORKS_TODAY,
            remedy,
            effect="it has no title or version",
        )
    elif missing := [key for key in ("title", "version") if not ext.header.manifest.get(key)]:
        yield Hit(
            ext.header.lines[0].span,
            f"the header has no {listed(missing)}",
            Outcome.WORKS_TODAY,
            f"add a line '{missing[0]}: ...'",
            effect="the server has none to show",
        )


@rule("OWU902", CONVENTION)
def unpinned_requirement(ext: Extension) -> Hits:
    '''A requirement names no version.

    Each new server installs whatever is newest that day. Mind that a pin also applies to packages that the
    server itself uses, so prefer a lower bound for those.

    Example:
        """
        title: Clock
    -   requirements: httpx
    +   requirements: httpx>=0.27
        """
        import httpx

        class Tools:
            async def client(self) -> str:
                """Name the HTTP client's version."""
                return httpx.__version__
    '''
    found = requirements_line(ext)
    if not found:
        return
    if loose := [piece.text for piece in found.pieces if not (piece.is_pinned or piece.is_needless)]:
        yield Hit(
            found.line.span,
            f"no version is named for {listed(loose)}",
            Outcome.WORKS_TODAY,
            f"add a bound, as in {quoted(f'{loose[0]}>=VERSION')}",
            effect="each server may install another",
        )


@rule("OWU903", WARNING)
def endless_status(ext: Extension) -> Hits:
    '''The file starts a status and never ends one.

    The last status keeps its busy animation while `done` is false, even after a reload.

    Example:
        class Tools:
            async def now(self, __event_emitter__=None) -> str:
                """Tell the time."""
                await __event_emitter__({"type": "status", "data": {"description": "Looking", "done": False}})
    +           await __event_emitter__({"type": "status", "data": {"description": "Found", "done": True}})
                return "noon"
    '''
    statuses = [event for event in events_sent(ext) if event.type in ("status", None)]
    flags = [values_of(ext, event.data_items("done")) for event in statuses]
    if flags and all(flag == one(constant(False)) for flag in flags):
        yield Hit(
            statuses[-1].call.func,
            "every status has done=False",
            Outcome.WRONG_VALUE,
            'send a last one with "done": True',
            effect="the last one animates for ever",
        )


@rule("OWU904", CONVENTION, "Tools")
def dead_flag(ext: Extension) -> Hits:
    '''A tool sets `citation` or `file_handler`, which do nothing.

    From 0.6.16 `citation` is never acted on. `file_handler` acts only in legacy function calling, which
    is no longer the default from 0.10.0.

    Example:
        class Tools:
    -       citation = True
    -
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    for name, (dead_from, problem, remedy) in _DEAD_FLAGS.items():
        targets = ext.bindings(name)
        is_read = any(isinstance(node.ctx, ast.Load) for node in ext.index.attributes.get(name, ()))
        if ext.server >= dead_from and targets and not is_read and ext.index.assigned(targets[0]):
            yield Hit(targets[0], f"a tool's '{name}' {problem}", Outcome.WORKS_TODAY, remedy, effect="")


@rule("OWU905", ERROR, "Pipeline")
def pipeline_class(ext: Extension) -> Hits:
    """The file is written for the separate Pipelines server.

    Open WebUI itself does not look for a class named `Pipeline`. Without this rule, such files are left
    alone.

    Example:
    -   class Pipeline:
    +   class Pipe:
            async def pipe(self, body: dict):
                return "noon"
    """
    yield Hit(
        ext.cls.node,
        "Open WebUI has no use for a Pipeline class",
        Outcome.SAVE_FAILS,
        "port it to Pipe or Filter",
    )


@rule("OWU906", WARNING)
def work_at_load(ext: Extension) -> Hits:
    '''The file uses the network, starts a process or evaluates code while it loads.

    That happens on the event loop at every save and start, before any valve is set.

    Example:
    -   import subprocess
    +   import platform

    -   HOST = subprocess.getoutput("hostname")
    +   HOST = platform.node()

        class Tools:
            async def host(self) -> str:
                """Name the server."""
                return HOST
    '''
    for scope in at_load(ext):
        found = [(blocking.call, blocking.path) for blocking in blocking_calls(ext).get(scope, ())]
        found += [
            (call, path) for call in scope.all(ast.Call) if (path := ext.names.path(call.func)) in _RUN_CODE
        ]
        for call, path in found:
            yield Hit(
                call.func,
                f"{path.removeprefix('builtins.')}() runs whenever the server loads the file",
                Outcome.SERVER_STALLS,
                "do this on first use",
                once_for=scope,
            )


@rule("OWU907", CONVENTION, "Tools")
def tool_raises(ext: Extension) -> Hits:
    '''A tool raises where it could return a readable error.

    The chat continues, but the model gets only the exception's text, and nothing is logged.

    Example:
        class Tools:
            async def now(self) -> str:
                """Tell the time."""
    -           raise RuntimeError("stopped")
    +           return "The clock has stopped. Ask the user to wind it."
    '''
    tools = [tool.function for tool in intended(ext)]
    for tool, statement in escaping_raises(
        ext.program, tools, lambda node: bool(getattr(node.exc, "args", ()))
    ):
        yield Hit(
            statement,
            f"{quoted(tool.name)} raises",
            Outcome.WORKS_TODAY,
            "return an error that says what to do next",
            effect="the model gets only the exception's text",
            once_for=tool,
        )


@rule("OWU909", CONVENTION, "Pipe")
def pipe_ignores_task(ext: Extension) -> Hits:
    """A pipe never looks at `__task__`.

    Unless another task model is set, the server also asks the chat's model for titles, tags and follow-ups.
    A pipe with side effects or a high cost then runs several times for each message.

    Example:
        class Pipe:
    -       async def pipe(self, body: dict):
    +       async def pipe(self, body: dict, __task__: str = None):
    +           if __task__:
    +               return ""
                return "noon"
    """
    pipe = ext.hooks.get("pipe")
    if pipe and not task_reads(ext):
        yield Hit(
            pipe.node,
            "pipe never looks at __task__",
            Outcome.WORKS_TODAY,
            "declare __task__=None, and return early under 'if __task__:'",
            effect="it also does its work for titles, tags and follow-ups",
        )

"""OWU9xx: advice that is off unless it is selected by name."""

import ast

from ..analysis import flow
from ..analysis.blocking import blocking_calls
from ..analysis.calls import at_load
from ..extension.base import Extension
from ..extension.events import emits
from ..extension.requirements import requirements_line
from ..extension.tools import intended
from ..findings import OldHit
from ..python.scopes import last_name
from ..python.source import start_of
from ..server import versions
from .base import CONVENTION, ERROR, WARNING, Hits, listed, quoted, rule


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
        yield OldHit(
            ext.cls.node,
            "the file has no header, so it has no title or version; "
            'start it with a """ block of key: value lines',
        )
    elif missing := [key for key in ("title", "version") if not ext.header.manifest.get(key)]:
        yield OldHit(
            ext.header.lines[0].span,
            f"the header has no {listed(missing)}, so the server has none to show; add it",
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
    if found := requirements_line(ext):
        if loose := [piece.text for piece in found[1] if not (piece.is_pinned or piece.is_needless)]:
            yield OldHit(
                found[0].span,
                f"no version is named for {listed(loose)}, so each server may install another; add a bound",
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
    statuses = [emit for emit in emits(ext) if emit.type in ("status", None)]
    flags = [
        ext.old_values.options(e.data["done"]) if e.data and "done" in e.data else (None,) for e in statuses
    ]
    if statuses and all(getattr(flag, "value", None) is False for options in flags for flag in options):
        yield OldHit(
            statuses[-1].call.func,
            "every status has done=False, so the last one animates for ever; end with done=True",
        )


@rule("OWU904", CONVENTION, "Tools")
def dead_flag(ext: Extension) -> Hits:
    '''A tool sets `citation` or `file_handler`, which do nothing.

    `citation` is never read. `file_handler` acts only in legacy function calling.

    Example:
        class Tools:
    -       citation = True
    -
            async def now(self) -> str:
                """Tell the time."""
                return "noon"
    '''
    effects = {
        "citation": "the server never acts on a tool's 'citation'; remove it, and emit citation events"
    }
    if ext.server >= versions.NATIVE_CALLING:
        effects["file_handler"] = "a tool's 'file_handler' acts only in legacy function calling; remove it"
    for name, message in effects.items():
        targets = ext.bindings(name)
        is_read = any(isinstance(node.ctx, ast.Load) for node in ext.index.attributes.get(name, ()))
        if targets and not is_read and ext.index.assigned(targets[0]):
            yield OldHit(targets[0], message)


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
    yield OldHit(
        ext.cls.node,
        "Open WebUI has no use for a Pipeline class, so the save fails there; port it to Pipe or Filter",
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
        found = [(blocking.call, blocking.label) for blocking in blocking_calls(ext, scope)]
        for call in scope.all(ast.Call):
            if last_name(call) in ("eval", "exec", "Popen") and ext.old_values.path(call.func).startswith(
                ("builtins.", "subprocess.")
            ):
                found.append((call, f"{last_name(call)}()"))
        for call, label in sorted(found, key=lambda pair: start_of(pair[0]))[:1]:
            yield OldHit(call.func, f"{label} runs whenever the server loads the file; do this on first use")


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
    for tool in intended(ext):
        for statement in flow.escaping_raises(ext.index, tool.function)[:1]:
            if isinstance(statement.exc, ast.Call) and statement.exc.args:
                message = f"{quoted(tool.name)} raises, so the model gets only the exception's text"
                yield OldHit(statement, f"{message}; return an error that says what to do next")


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
    if pipe and not ext.index.reads("__task__") and not ext.mentions_text("task"):
        yield OldHit(
            pipe.node,
            "pipe never looks at __task__, so it also answers title and tag requests; return early for those",
        )

"""Small files around one hook, for the tests of events and replies."""

from textwrap import indent

from support import code, findings, tool

EMITTER = ", __event_emitter__=None"


def with_outside(top, text):
    """A test writes `outside.anything` for a value that cannot be known."""
    return code(top) + "\nimport outside" * ("outside." in text)


def function(kind, hook, body, parameters="", top="", members=""):
    payload = "event" if hook == "stream" else "body"
    parts = [
        '"""\ntitle: Sample\n"""',
        with_outside(top, body + members),
        f"class {kind}:",
        indent(code(members), "    "),
        f"    async def {hook}(self, {payload}{parameters}):",
        indent(code(body), "        ").rstrip(),
    ]
    return "\n".join(filter(None, parts)) + "\n"


def pipe(body, parameters="", **more):
    return function("Pipe", "pipe", body, parameters, **more)


def action(body, parameters="", **more):
    return function("Action", "action", body, parameters, **more)


def filter_with(hook, body, parameters="", **more):
    return function("Filter", hook, body, parameters, **more)


def emitting_tool(body, top=""):
    parameters = f"{EMITTER}, __event_call__=None"
    return tool(code(body).rstrip() + '\nreturn "done"', parameters, with_outside(top, body))


def own(rule, text, server=None):
    """The findings of one rule."""
    return [finding for finding in findings(text, server, opt_in=True) if finding.code == rule]


def marked_lines(rule, text, server=None):
    lines = code(text).split("\n")
    return [lines[finding.line - 1].strip() for finding in own(rule, text, server)]

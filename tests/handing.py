"""Small extensions around a few lines, for the rules about what the server hands to a hook."""

from textwrap import indent

from support import code, findings

_CLASSES = {"pipe": "Pipe", "action": "Action"}


def hook(body, parameters="", name="pipe", members=""):
    """A file with one hook. It ends by returning its payload, unless the lines return first."""
    payload = "event" if name == "stream" else "body"
    parts = [
        "import copy, json, re",
        f"class {_CLASSES.get(name, 'Filter')}:",
        indent(code(members), "    "),
        f"    async def {name}(self, {payload}{parameters}):",
        indent(code(body), "        ").rstrip(),
        f"        return {payload}\n",
    ]
    return "\n".join(filter(None, parts))


def reported(rule, text, server=None):
    """The findings of one rule, in a file that is recognised and compiles."""
    compile(text, "extension", "exec")
    return [finding for finding in findings(text, server, opt_in=True) if finding.code == rule]

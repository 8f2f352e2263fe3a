"""OWU02x: what a server has stored beside an extension's code."""

import ast

from ..extension.base import Extension
from ..extension.exported import ExportedSource
from ..findings import Hit, Outcome
from ..server.versions import show
from .base import WARNING, Hits, listed, quoted, rule


@rule("OWU020", WARNING, "Tools")
def stale_specs(ext: Extension) -> Hits:
    r"""The specs in an export are not those that its code gives today.

    Chats use the specs that the server built when the tool was last saved, and an upgrade does not build
    them again. So a `_helper` that was saved before 0.8.10 is still offered, and runs, and a `:param` that
    was saved before 0.11.1 still lacks all but its first line. Saving the tool again mends it. If another
    finding stops that save, the remedy names its line.

    Only exports hold specs. The rule compares the set of tools, and each parameter's name, type, text and
    whether it is required.

    Example:
        {
          "id": "cache",
          "content": "class Tools:\n async def size(self):\n  'Count.'\n  return 0\n def _wipe(self): ...",
          "specs": [
    -       {"name": "_wipe", "parameters": {"properties": {}}},
            {"name": "size", "parameters": {"properties": {}}}
          ]
        }
    """
    if not isinstance(ext.source, ExportedSource):
        return
    from ..surface.drift import drift

    found = drift(ext, ext.source.specs)
    release = show(ext.server)
    remedy = f"save the tool again on {release}"
    for name in found.withdrawn:
        problem = (
            f"the specs of the last save still offer {listed(found.withdrawn)}, which {release} would not"
        )
        effect = "the model can call what is not meant as a tool"
        yield Hit(
            _place(ext, name), problem, Outcome.MODEL_MISLED, remedy, effect=effect, once_for="withdrawn"
        )
    for name in found.added:
        problem = f"the specs of the last save lack {listed(found.added)}"
        yield Hit(_place(ext, name), problem, Outcome.MODEL_MISLED, remedy, once_for="added")
    for name, parameters in found.changed.items():
        problem = f"the specs of the last save are out of date for {listed(parameters)} of {quoted(name)}"
        yield Hit(_place(ext, name), problem, Outcome.MODEL_MISLED, remedy, once_for="changed")


def _place(ext: Extension, name: str) -> ast.AST:
    method = ext.method(name)
    return method.node if method else ext.cls.node

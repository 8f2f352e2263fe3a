"""OWU205, OWU206 and OWU916: the names under which tools are offered."""

from ..extension.base import Extension
from ..extension.toolkit.tools import Tool, intended
from ..findings import Hit, Outcome
from ..server import tools
from .base import CONVENTION, WARNING, Hits, quoted, rule


@rule("OWU205", WARNING, "Tools")
def reserved_tool_name(ext: Extension) -> Hits:
    '''A tool has the name of one of the server's own.

    The method takes the place of the built-in tool, which the model then cannot call. A call of `ask_user`
    is intercepted and never reaches the method. A tool named `search_tools` or `call_tool` switches Tool
    Search off for the chat. The results of `fetch_url` and of four file tools are parsed for citations.

    `generate_image`, `edit_image`, `search_web` and `execute_code` are left alone if their description
    is of that same job, and the result is not parsed. The server has them only where the feature is
    switched on, and such a tool is meant to stand in for it. So is a memory or skill tool in a file that
    works on the server's own memories or skills. OWU916 reports those.

    Example:
        class Tools:
    -       async def get_current_timestamp(self) -> str:
    +       async def office_time(self) -> str:
                """Tell the time at the office."""
                return "noon"
    '''
    for tool in intended(ext):
        if tools.is_builtin(tool.name, ext.server) and not _stands_in(ext, tool):
            yield _name_clash(ext, tool)


@rule("OWU916", CONVENTION, "Tools")
def replaces_feature(ext: Extension) -> Hits:
    '''A tool stands in for the server's own image, search, code, memory or skill tool.

    While a tool such as `generate_image`, `search_web` or `add_memory` of an extension is enabled, the
    model cannot call the built-in tool of that name. Under another name it can choose between the two.

    Example:
        class Tools:
    -       async def generate_image(self) -> str:
    +       async def draw_clock(self) -> str:
                """Draw a picture of a clock."""
                return "(12)"
    '''
    for tool in intended(ext):
        if tools.is_builtin(tool.name, ext.server) and _stands_in(ext, tool):
            yield _name_clash(ext, tool)


def _stands_in(ext: Extension, tool: Tool) -> bool:
    """Whether the tool does what the server's own of that name does, by its data or by its description."""
    if any(tool.name in tools.STORES.get(imported.module, ()) for imported in ext.imports):
        return True
    description = tool.description.lower()
    does_the_same = any(word in description for word in tools.FEATURES.get(tool.name, ()))
    return does_the_same and not tools.is_cited(tool.name, ext.server)


def _name_clash(ext: Extension, tool: Tool) -> Hit:
    outcome = Outcome.MODEL_MISLED
    if tool.name == tools.INTERCEPTED_NAME:
        outcome, effect = Outcome.NEVER_RUNS, "the server intercepts its calls and the method never runs"
    elif tool.name in tools.TOOL_SEARCH_NAMES:
        effect = "Tool Search is switched off in every chat that has this tool"
    elif tools.is_cited(tool.name, ext.server):
        effect = "it replaces that tool, and its result is parsed for citations"
    else:
        effect = "it replaces that tool, which the model can no longer call"
    problem = f"{quoted(tool.name)} is the name of a built-in tool"
    return Hit(tool.node, problem, outcome, "rename the method", effect=effect)


@rule("OWU206", WARNING, "Tools")
def illegal_tool_name(ext: Extension) -> Hits:
    '''A tool's name is outside what providers document.

    The server forwards names unchecked. OpenAI allows at most 64 characters from `A-Z`, `a-z`, `0-9`, `_`
    and `-`.

    Example:
        class Tools:
    -       async def 现在(self) -> str:
    +       async def now(self) -> str:
                """告诉现在的时间。"""
                return "中午"
    '''
    for tool in intended(ext):
        if not tool.name.isascii() or len(tool.name) > tools.LONGEST_NAME:
            yield Hit(
                tool.node,
                f"the server forwards {quoted(tool.name)} unchecked",
                Outcome.CALL_FAILS,
                f"rename the method, with at most {tools.LONGEST_NAME} ASCII letters, digits and _",
                effect="a provider such as OpenAI may refuse the chat",
            )

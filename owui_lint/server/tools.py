"""Which attributes become tools, and the names that the server keeps for itself."""

from . import versions
from .versions import Version

TOOL_SEARCH_NAMES = ("search_tools", "call_tool")
INTERCEPTED_NAME = "ask_user"
LONGEST_NAME = 64  # as OpenAI documents it

_BUILTIN_TOOLS = {
    (0, 7, 0): """
        add_memory calculate_timestamp edit_image fetch_url generate_image get_current_timestamp
        list_knowledge_bases query_knowledge_bases query_knowledge_files replace_memory_content
        replace_note_content search_channel_messages search_channels search_chats search_knowledge_bases
        search_knowledge_files search_memories search_notes search_web view_channel_message
        view_channel_thread view_chat view_knowledge_file view_note write_note
    """,
    (0, 8, 0): "execute_code view_skill",
    (0, 8, 3): "view_file",
    (0, 8, 4): "delete_memory list_memories",
    (0, 8, 11): "list_knowledge",
    (0, 9, 0): """
        create_automation create_calendar_event create_tasks delete_automation delete_calendar_event
        list_automations search_calendar_events toggle_automation update_automation update_calendar_event
        update_task
    """,
    (0, 9, 6): "grep_knowledge_files kb_exec",
    (0, 10, 0): "list_memory_paths read_memory_path update_memory",
    (0, 11, 0): "delegate_task grep_chat_files list_chat_files notify query_chat_files timer",
    (0, 11, 1): "ask_user",
    (0, 12, 0): "call_tool create_skill read_skill_file search_tools update_skill_files",
    (0, 12, 1): "grep_skill_files play_animation",
}
BUILTIN_SINCE = {name: release for release, names in _BUILTIN_TOOLS.items() for name in names.split()}

# The tools whose results the server parses for citations: the first release that does, and the first
# that no longer does.
_CITED: dict[str, tuple[Version, Version | None]] = {
    "search_web": ((0, 7, 0), (0, 11, 4)),
    "view_knowledge_file": ((0, 7, 0), None),
    "query_knowledge_files": ((0, 7, 0), None),
    "fetch_url": ((0, 8, 4), None),
    "view_file": ((0, 8, 11), None),
    "query_chat_files": ((0, 11, 0), None),
}

# The server has these only where the admin has set up an engine for them, and the user has switched the
# feature on. Each comes with the words by which a description shows that a tool does the same job.
FEATURES = {
    "generate_image": ("image", "picture", "photo"),
    "edit_image": ("image", "picture", "photo"),
    "search_web": ("web", "internet", "online"),
    "execute_code": ("code", "python", "script"),
}

# The built-in tools that keep memories and skills, by the module that holds what they work on.
STORES = {
    "open_webui.models.memories": (
        "add_memory",
        "delete_memory",
        "list_memories",
        "search_memories",
        "update_memory",
    ),
    "open_webui.models.skills": ("create_skill", "view_skill"),
}

# Parameters that clash with the pydantic model which the server builds from a signature.
RESERVED_PARAMETERS = (
    "model_config",
    "model_dump",
    "model_dump_json",
    "model_validate",
    "model_validate_json",
)


def is_offered(name: str, server: Version) -> bool:
    """Whether a callable attribute of this name is offered to the model."""
    return not name.startswith("_" if server >= versions.UNDERSCORE_HIDES else "__")


def is_builtin(name: str, server: Version) -> bool:
    return name in BUILTIN_SINCE and server >= BUILTIN_SINCE[name]


def is_cited(name: str, server: Version) -> bool:
    if name not in _CITED:
        return False
    first, ended = _CITED[name]
    return first <= server and (ended is None or server < ended)

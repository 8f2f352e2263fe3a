"""Which attributes become tools, and the names that the server keeps for itself."""

from . import versions

_BUILTIN = """
    add_memory ask_user calculate_timestamp call_tool create_automation create_calendar_event create_skill
    create_tasks delegate_task delete_automation delete_calendar_event delete_memory edit_image execute_code
    fetch_url generate_image get_current_timestamp grep_chat_files grep_knowledge_files grep_skill_files
    kb_exec list_automations list_chat_files list_knowledge list_knowledge_bases list_memories
    list_memory_paths notify play_animation query_chat_files query_knowledge_bases query_knowledge_files
    read_memory_path read_skill_file replace_memory_content replace_note_content search_calendar_events
    search_channel_messages search_channels search_chats search_knowledge_bases search_knowledge_files
    search_memories search_notes search_tools search_web timer toggle_automation update_automation
    update_calendar_event update_memory update_skill_files update_task view_channel_message
    view_channel_thread view_chat view_file view_knowledge_file view_note view_skill write_note
"""
BUILTIN_NAMES = frozenset(_BUILTIN.split())
CITED_NAMES = ("fetch_url", "view_file", "view_knowledge_file", "query_knowledge_files", "query_chat_files")

# Parameters that clash with the pydantic model which the server builds from a signature.
RESERVED_PARAMETERS = (
    "model_config",
    "model_dump",
    "model_dump_json",
    "model_validate",
    "model_validate_json",
)


def is_offered(name: str, server: versions.Version) -> bool:
    """Whether a callable attribute of this name is offered to the model."""
    return not name.startswith("_" if server >= versions.UNDERSCORE_HIDES else "__")

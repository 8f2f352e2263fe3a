"""The events that the chat page understands."""

CONTENT = ("message", "replace", "chat:message", "chat:message:delta")
QUESTIONS = ("confirmation", "input")
CITATIONS = ("source", "citation")

# The key of `data` without which the page shows nothing.
NEEDED_KEY = {
    "status": "description",
    "notification": "content",
    "execute": "code",
    "chat:message:error": "error",
    "chat:message:follow_ups": "follow_ups",
    **dict.fromkeys(CITATIONS, "document"),
    **dict.fromkeys(CONTENT, "content"),
    **dict.fromkeys(("files", "chat:message:files"), "files"),
    **dict.fromkeys(("embeds", "chat:message:embeds"), "embeds"),
}

# Statuses with one of these actions bring their own text.
STATUS_ACTIONS = (
    "knowledge_search",
    "web_search_queries_generated",
    "queries_generated",
    "sources_retrieved",
)

_OTHERS = """
    chat:message:favorite chat:message:tasks chat:title chat:tags chat:completion response:completion
    chat:active chat:tasks:cancel chat:reload chat:list chat:messages chat:access chat:presence chat:outlet
    chat:message:voice context_compaction typing calendar:alert voice:play_animation execute:python
    execute:tool request:user_input request:elicitation request:interaction:done request:chat:completion
    request:terminal request:terminal:state
"""
TYPES = frozenset([*NEEDED_KEY, *QUESTIONS, *_OTHERS.split()])


def is_known(event_type: str) -> bool:
    return event_type in TYPES or event_type.startswith("terminal:")

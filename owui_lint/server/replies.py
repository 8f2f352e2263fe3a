"""What the server reads from a pipe's result, and what else it asks a pipe for."""

from .versions import Version

# A dict with none of these keys adds nothing to the reply.
REPLY_KEYS = frozenset(("choices", "error", "detail", "type", "event", "sources", "usage", "output"))

# A text that starts like this is passed on as a line of the stream, and not as the reply's text.
STREAM_LINE = "data:"

# Every default prompt of a task starts like this, and some pipes tell tasks by it.
TASK_PROMPT_MARK = "### Task"

# The tasks that a server with its default settings sends to the chat's own model after a message.
_TASKS_OF_A_CHAT: dict[str, Version] = {
    "title_generation": (0, 0, 0),
    "tags_generation": (0, 0, 0),
    "follow_up_generation": (0, 6, 14),
}


def chat_tasks(server: Version) -> list[str]:
    return [task for task, release in _TASKS_OF_A_CHAT.items() if server >= release]

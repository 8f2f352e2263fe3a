"""OWU509 and OWU908."""

import pytest
from handing import hook, reported
from support import code

HELPERS = """
    def _mask(self, text):
        return re.sub("a", "b", text)
    def _text(self, content):
        if isinstance(content, str):
            return content
        return " ".join(part["text"] for part in content if part["type"] == "text")
    def _has_image(self, message):
        return isinstance(message["content"], list)
    def _any_image(self, messages):
        for message in messages:
            if isinstance(message["content"], list):
                return True
        return False
    def _last(self, messages, role):
        for message in reversed(messages):
            if message["role"] == role:
                return message
"""


def verdict(body, name="inlet"):
    text = hook("messages = body['messages']\n" + code(body), name=name, members=HELPERS)
    return [rule for rule in ("OWU509", "OWU908") for _ in reported(rule, text)]


@pytest.mark.parametrize(
    "body",
    [
        "messages[-1]['content'].strip()",
        "messages[0]['content'].strip()",
        "(messages[-1].get('content') or '').lower()",
        "self._mask(messages[-1]['content'])",
        "re.compile('a').search(messages[-1]['content'])",
        "print('Say: ' + messages[-1]['content'])",
        "messages[-1]['content'] = f\"Be brief. {messages[-1]['content']}\"",
        "print(' '.join(m['content'] for m in messages))",
        "print(messages[-1]['content'][:100] + '...')",
        "json.loads(messages[-1]['content'])",
        "[m for m in messages if m['role'] == 'user'][-1]['content'].strip()",
        "next(m['content'] for m in reversed(messages) if m['role'] == 'user').strip()",
        "for i, m in enumerate(copy.deepcopy(messages)[1:]):\n    m['content'].strip()",
        "for m in messages:\n    if m['role'] != 'system':\n        m['content'].strip()",
        "for m in messages:\n    if m['role'] in ('user', 'assistant'):\n        m['content'].strip()",
        "if (text := messages[-1]['content']) and len(text) > 0:\n    text.strip()",
        "last = messages.pop()\nlast['content'].strip()\nlast['content'].lower()",
    ],
)
def test_a_users_content_is_followed_to_where_it_must_be_text(body):
    assert verdict(body) == ["OWU509"]


@pytest.mark.parametrize(
    "body",
    [
        "self._mask(self._text(messages[-1]['content']))",
        "str(messages[-1]['content']).strip()",
        "text = '' if self._has_image(messages[-1]) else messages[-1]['content']\ntext.strip()",
        "text = messages[-1]['content']\nif self._has_image(messages[-1]):\n    text = ''\ntext.strip()",
        "text = messages[-1]['content']\nif many := isinstance(text, list):\n    text = ''\ntext.strip()",
        "print(f\"Got {messages[-1]['content']}\", len(messages[-1]['content']))",
        "text = messages[-1]['content']\nif isinstance(text, str):\n    self._mask(text)",
        "text = messages[-1]['content']\nif isinstance(text, str):\n    messages[-1]['content'].strip()",
        "text = messages[-1]['content']\nif type(messages[-1]['content']) is str:\n    text.strip()",
        "if self._has_image(messages[-1]):\n    return body\nmessages[-1]['content'].strip()",
        "text = messages[-1]['content']\nif isinstance(text, list):\n    text = ''\ntext.strip()",
        "text = messages[-1]['content']\nif 'Prompt:' in text:\n    text.split('Prompt:')",
        "try:\n    messages[-1]['content'].strip()\nexcept Exception:\n    pass",
        "messages[-1]['content'] = 'Hello'\nmessages[-1]['content'].strip()",
        "text = messages[-1]['content']\nif text in ('hi', 'ho'):\n    text.upper()",
        "if not self._any_image(messages):\n    messages[-1]['content'].strip()",
        """
        has_image = False
        if isinstance(messages[-1]["content"], list):
            has_image = True
        if not has_image:
            messages[-1]["content"].strip()
        """,
    ],
)
def test_code_that_is_ready_for_a_list(body):
    assert verdict(body) == []


@pytest.mark.parametrize(
    "body",
    [
        "if messages[0]['role'] == 'system':\n    messages[0]['content'] += 'a'",
        "for m in messages:\n    if m['role'].lower() == 'assistant':\n        self._mask(m['content'])",
        "[m for m in messages if 'assistant' == m['role']][-1]['content'].strip()",
        "self._last(messages, 'assistant')['content'].strip()",
        "messages[-2]['content'].strip()",
        "[m for m in messages if isinstance(m['content'], str)][-1]['content'].strip()",
        "messages.append({'role': 'user', 'content': 'a'})\nmessages[-1]['content'].strip()",
        """
        for message in messages:
            if isinstance(message["content"], list):
                return body
        messages[-1]["content"].strip()
        """,
        "messages[-1]['content'] += ' Be brief.'",
        "messages.insert(0, {'role': 'system', 'content': 'a'})\nmessages[0]['content'].strip()",
        "text = messages[-1]['content']\nif len(text) > 100:\n    text.strip()",
        """
        for place, message in enumerate(messages):
            if message["role"] == "system":
                found = place
        messages[found]["content"].strip()
        """,
        """
        for message in messages:
            if isinstance(message["content"], list):
                message["content"] = " ".join(part.get("text", "") for part in message["content"])
        messages[-1]["content"].strip()
        """,
    ],
)
def test_what_is_seldom_a_list_is_opt_in(body):
    assert verdict(body) == ["OWU908"]


def test_messages_are_followed_through_the_servers_helpers():
    body = """
        from open_webui.utils.misc import get_last_user_message_item, pop_system_message
        from open_webui.utils.misc import get_last_assistant_message_item, remove_system_message
        system, rest = pop_system_message(messages)
        {}["content"].strip()
    """
    for message in ("rest[-1]", "get_last_user_message_item(remove_system_message(messages))"):
        assert verdict(body.format(message)) == ["OWU509"]
    assert verdict(body.format("system")) == []
    assert verdict(body.format("get_last_assistant_message_item(messages)")) == ["OWU908"]


def test_the_page_sends_text_to_outlets_and_actions():
    assert verdict("messages[-1]['content'].strip()", "outlet") == ["OWU908"]
    assert verdict("messages[-1]['content'].strip()", "action") == []


def test_the_finding_stands_at_the_read_and_names_the_use():
    text = hook("self._mask(body['messages'][-1]['content'])", members=HELPERS)
    (finding,) = reported("OWU509", text)
    assert "self._mask(" in text.split("\n")[finding.line - 1]
    assert "line 4 raises" in finding.message

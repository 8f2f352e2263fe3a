"""Each of the client's ways into the server reaches an extension."""

from functools import partial

from client import at_once
from support import code

TOOL = code('''
    import asyncio
    from pydantic import BaseModel

    class Tools:
        class Valves(BaseModel):
            word: str = "Hello"

        def __init__(self):
            self.valves = self.Valves()
            self.barrier = asyncio.Barrier(2)

        async def greet(self, __user__: dict):
            """Greet, once a second call has arrived."""
            await asyncio.wait_for(self.barrier.wait(), 20)
            return f"{self.valves.word} {__user__['name']}"
''')
PIPE = code("""
    class Pipe:
        def pipe(self, body, __task__=None):
            return f"{type(body['messages'][-1]['content']).__name__} in {__task__}"
""")


def test_two_users_call_a_tool_at_once(server):
    name = server.save(TOOL)
    server.set_valves(name, {"word": "Hi"}).raise_for_status()
    calls = [partial(user.call_tool, name, "greet") for user in (server, server.another_user())]
    assert at_once(*calls) == ["Hi Ada", "Hi Bob"]


def test_the_paths_to_a_pipe(server):
    name = server.enable(PIPE)
    assert "list in None" in str(server.reply(model=name, image=True))
    assert "str in None" in server.api_call(model=name).text
    assert "str in title_generation" in server.task(name).text


def test_the_model_answers_without_a_stream(server):
    assert server.api_call().json()["choices"][0]["message"]["content"] == "done"


def test_an_action(server):
    text = "class Action:\n    def action(self, body):\n        return {'count': len(body['messages'])}\n"
    assert server.action(server.enable(text, everywhere=True)).json() == {"count": 2}

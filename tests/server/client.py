"""Use a running Open WebUI as its page, or a script, does."""

import itertools
import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import requests

PIXEL = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


_CALL_NUMBERS = itertools.count()


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the server did not get there"
        time.sleep(0.02)
    return result


def at_once(*calls):
    """The results of functions that run side by side."""
    with ThreadPoolExecutor(len(calls)) as pool:
        return [future.result() for future in [pool.submit(call) for call in calls]]


def group_of(text):
    return "tools" if "class Tool" in text else "functions"


def user_message(say):
    """A dict is a tool call, which the mock model will make."""
    return {"role": "user", "content": say if isinstance(say, str) else json.dumps(say)}


class Client:
    def __init__(self, url, model):
        self.url, self.model, self.http = url, model, requests.Session()
        self.http.trust_env = False
        self.http.headers["Connection"] = "close"  # The server drops a kept connection after an error.
        self.user_id = None

    def get(self, path):
        return self.http.get(f"{self.url}/api/{path}", timeout=60)

    def post(self, path, body=None):
        return self.http.post(f"{self.url}/api/{path}", json=body, timeout=60)

    def is_up(self):
        try:
            return self.http.get(f"{self.url}/health", timeout=5).ok
        except requests.RequestException:
            return False

    def sign_up(self):
        account = {"name": "Ada", "email": "admin@example.com", "password": uuid.uuid4().hex}
        self._act_as(self.post("v1/auths/signup", account).json())

    def another_user(self, name="Bob", role="admin"):
        """A client for a new account."""
        account = {"name": name, "email": f"{uuid.uuid4().hex}@example.com", "password": uuid.uuid4().hex}
        other = Client(self.url, self.model)
        other._act_as(self.post("v1/auths/add", account | {"role": role}).json())
        return other

    def _act_as(self, session):
        self.http.headers["Authorization"] = f"Bearer {session['token']}"
        self.user_id = session["id"]

    def remove_all(self):
        for group in ("tools", "functions"):
            for entry in self.get(f"v1/{group}/").json():
                self.http.delete(f"{self.url}/api/v1/{group}/id/{entry['id']}/delete", timeout=60)

    def save(self, text, group="tools"):
        """The new extension's id, or None if the server refuses it."""
        name = f"x{uuid.uuid4().hex}"
        reply = self.post(
            f"v1/{group}/create", {"id": name, "name": name, "content": text, "meta": {"description": ""}}
        )
        assert reply.status_code in (200, 400), reply.text
        return name if reply.ok else None

    def enable(self, text, everywhere=False):
        """Save a function and switch it on. A filter or an action also has to be on `everywhere`."""
        name = self.save(text, "functions")
        assert name, "the save failed"
        self.switch_on(name, everywhere)
        return name

    def switch_on(self, name, everywhere=False):
        for suffix in ("toggle", "toggle/global")[: 1 + everywhere]:
            self.post(f"v1/functions/id/{name}/{suffix}").raise_for_status()
        self.get("models?refresh=true")

    def set_valves(self, name, values, group="tools", user=False):
        return self.post(f"v1/{group}/id/{name}/valves/{'user/' if user else ''}update", values)

    def chat(self, say="hello", tool=None, model="mock", image=False, **more):
        """The stored reply, and the requests that reached the model. `more` goes into the request."""
        self.model.requests.clear()
        return self.reply(say, tool, model, image, **more), list(self.model.requests)

    def reply(self, say="hello", tool=None, model="mock", image=False, **more):
        """The stored reply of a new chat. Unlike `chat`, this may run beside other calls."""
        message = user_message(say)
        stored = message | {"id": str(uuid.uuid4())}
        if image:
            stored["files"] = [{"type": "image", "url": PIXEL}]
            parts = [{"type": "text", "text": say}, {"type": "image_url", "image_url": {"url": PIXEL}}]
            message["content"] = parts
        reply_id = str(uuid.uuid4())
        body = {
            "model": model,
            "stream": True,
            "messages": [message],
            "tool_ids": [tool] if tool else [],
            "session_id": "tests",
            "id": reply_id,
            "parent_id": None,
            "user_message": stored,
        }
        chat_id = self.post("chat/completions", body | more).json()["chat_id"]

        def finished():
            reply = self.get(f"v1/chats/{chat_id}").json()["chat"]["history"]["messages"][reply_id]
            return reply | {"chat_id": chat_id} if reply.get("done") or reply.get("error") else None

        return until(finished)

    def call_tool(self, tool, name, /, **arguments):
        """What the model is sent as a tool's result, or None if the chat failed before that."""
        # The spacing inside the JSON tells this chat from one that runs beside it.
        spacing = " " * next(_CALL_NUMBERS)
        say = "{" + spacing + json.dumps({name: arguments})[1:]
        self.reply(say, tool)
        for request in list(self.model.requests):
            contents = [message["content"] for message in request["messages"]]
            if say in contents and request["messages"][-1]["role"] == "tool":
                return contents[-1]
        return None

    def api_call(self, say="hello", model="mock", stream=False, **more):
        """The response to a plain OpenAI-style request, which has no chat and no session."""
        body = {"model": model, "stream": stream, "messages": [user_message(say)]}
        return self.post("chat/completions", body | more)

    def task(self, model="mock", kind="title", say="hello", **more):
        """The response to a background task: title, tags, follow_up, emoji or queries."""
        body = {"model": model, "messages": [user_message(say)], "prompt": say}
        return self.post(f"v1/tasks/{kind}/completions", body | more)

    def action(self, name, reply=None, model="mock", **more):
        """The response to a click on an action's button, under `reply` or under that of a new chat."""
        reply = reply or self.reply(model=model)
        messages = [
            {"id": reply.get("parentId"), "role": "user", "content": "hello", "timestamp": 1},
            {"id": reply["id"], "role": "assistant", "content": "done", "timestamp": 2},
        ]
        body = {
            "model": model,
            "model_item": {"id": model},
            "messages": messages,
            "chat_id": reply["chat_id"],
            "id": reply["id"],
            "session_id": "tests",
        }
        return self.post(f"chat/actions/{name}", body | more)

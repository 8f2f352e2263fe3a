"""A real Open WebUI on loopback, with a mock model."""

import json
import os
import socket
import subprocess
import threading
import time
import uuid

import pytest
import requests
from mock_model import MockModel
from support import BIN


@pytest.fixture(scope="session")
def model():
    with MockModel() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def environment(tmp_path_factory, model):
    url = f"http://127.0.0.1:{model.server_port}/v1"
    return os.environ | {
        "DATA_DIR": str(tmp_path_factory.mktemp("data")),
        "STATIC_DIR": str(tmp_path_factory.mktemp("static")),
        "WEBUI_SECRET_KEY": uuid.uuid4().hex * 2,
        "HF_HUB_OFFLINE": "1",
        "ANONYMIZED_TELEMETRY": "false",
        "ENABLE_OLLAMA_API": "false",
        "ENABLE_VERSION_UPDATE_CHECK": "false",
        "OPENAI_API_BASE_URL": url,
        "OPENAI_API_KEY": "unused",
        "RAG_EMBEDDING_ENGINE": "openai",
        "RAG_OPENAI_API_BASE_URL": url,
        # Offline mode would skip pip. Like this, it judges the requirements but reaches and changes nothing.
        "PIP_OPTIONS": "--dry-run --no-index",
    }


@pytest.fixture(scope="session")
def running(tmp_path_factory, environment, model):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    log = tmp_path_factory.mktemp("log") / "server.log"
    command = [BIN / "open-webui", "serve", "--host", "127.0.0.1", "--port", str(port)]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=log.parent, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            client = Client(f"http://127.0.0.1:{port}", model)
            until(lambda: process.poll() is not None or client.is_up(), 300)
            assert process.poll() is None, log.read_text()
            client.sign_up()
            yield client
        finally:
            process.kill()


@pytest.fixture
def server(running):
    yield running
    running.remove_all()


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the server did not get there"
        time.sleep(0.05)
    return result


class Client:
    def __init__(self, url, model):
        self.url, self.model, self.http = url, model, requests.Session()
        self.http.trust_env = False
        self.http.headers["Connection"] = "close"  # The server drops a kept connection after an error.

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
        self.http.headers["Authorization"] = f"Bearer {self.post('v1/auths/signup', account).json()['token']}"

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
        name = self.save(text, "functions")
        for suffix in ("toggle", "toggle/global")[: 1 + everywhere]:
            self.post(f"v1/functions/id/{name}/{suffix}").raise_for_status()
        self.get("models?refresh=true")
        return name

    def chat(self, say="hello", tool=None, model="mock"):
        """The stored reply, and the requests that reached the model. A dict as `say` is a tool call."""
        self.model.requests.clear()
        message = {"role": "user", "content": say if isinstance(say, str) else json.dumps(say)}
        reply_id = str(uuid.uuid4())
        body = {
            "model": model,
            "stream": True,
            "messages": [message],
            "tool_ids": [tool] if tool else [],
            "session_id": "tests",
            "id": reply_id,
            "parent_id": None,
            "user_message": message | {"id": str(uuid.uuid4())},
        }
        chat_id = self.post("chat/completions", body).json()["chat_id"]

        def finished():
            reply = self.get(f"v1/chats/{chat_id}").json()["chat"]["history"]["messages"][reply_id]
            return reply | {"chat_id": chat_id} if reply.get("done") or reply.get("error") else None

        return until(finished), list(self.model.requests)

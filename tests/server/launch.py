"""Start a real Open WebUI on loopback, with a mock model."""

import os
import socket
import subprocess
import threading
import uuid
from contextlib import contextmanager
from importlib import metadata

from client import Client, until
from mock_model import MockModel
from packaging.requirements import InvalidRequirement, Requirement

from owui_lint.server import frontmatter


@contextmanager
def mock_model():
    with MockModel() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def environment_for(folder, model):
    """The variables of a server that keeps all its files in `folder`."""
    url = f"http://127.0.0.1:{model.server_port}/v1"
    for name in ("data", "static"):
        (folder / name).mkdir()
    return os.environ | {
        "DATA_DIR": str(folder / "data"),
        "STATIC_DIR": str(folder / "static"),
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


def needs_an_index(text):
    """Whether the header asks for a package that is not installed. These servers cannot download one."""
    listed = frontmatter.pip_arguments(frontmatter.read(text).get(frontmatter.REQUIREMENTS, ""))
    try:
        wanted = [Requirement(argument) for argument in listed]
        return any(metadata.version(package.name) not in package.specifier for package in wanted)
    except InvalidRequirement:
        return False
    except metadata.PackageNotFoundError:
        return True


@contextmanager
def serving(program, environment, model, log):
    """A client, not yet signed in, for the server that `program` starts."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [program, "serve", "--host", "127.0.0.1", "--port", str(port)]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=log.parent, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            client = Client(f"http://127.0.0.1:{port}", model)
            until(lambda: process.poll() is not None or client.is_up(), 300)
            assert process.poll() is None, log.read_text()
            yield client
        finally:
            process.kill()

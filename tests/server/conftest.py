"""A real Open WebUI on loopback, with a mock model."""

import pytest
from launch import environment_for, mock_model, serving
from support import BIN


@pytest.fixture(scope="session")
def model():
    with mock_model() as server:
        yield server


@pytest.fixture(scope="session")
def environment(tmp_path_factory, model):
    return environment_for(tmp_path_factory.mktemp("server"), model)


@pytest.fixture(scope="session")
def running(tmp_path_factory, environment, model):
    log = tmp_path_factory.mktemp("log") / "server.log"
    with serving(BIN / "open-webui", environment, model, log) as client:
        client.sign_up()
        yield client


@pytest.fixture
def server(running):
    yield running
    running.remove_all()

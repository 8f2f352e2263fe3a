"""What the OWU8xx rules claim, on a running server."""

import pytest
from support import code, codes, fixed, tool

IMPORTS = """
import io
from fastapi import UploadFile
from open_webui.env import SRC_LOG_LEVELS
from open_webui.internal.db import get_async_db, get_db
from open_webui.models.chats import Chats
from open_webui.models.config import Config
from open_webui.models.files import FileForm, Files
from open_webui.models.users import User, Users
from open_webui.retrieval.vector.factory import VECTOR_DB_CLIENT
from open_webui.retrieval.vector.main import VectorItem
from open_webui.routers.files import upload_file_handler
from open_webui.routers.images import upload_image
from open_webui.routers.memories import get_memories
from open_webui.storage.provider import Storage
from open_webui.utils.chat import generate_chat_completion
"""
USER = 'user = await Users.get_user_by_id(__user__["id"])\n'
ASK = '{"model": "mock", "messages": [{"role": "user", "content": "hi"}]}'
UPLOAD = 'UploadFile(io.BytesIO(b"a"), filename="a.txt")'
ITEM = 'VectorItem(id="1", text="a", vector=[0.1], metadata={"a": 1})'


def extension(body):
    return tool(body, ", __user__: dict = None, __request__=None", IMPORTS)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (f"await generate_chat_completion(__request__, {ASK}, __user__)", "no attribute 'role'"),
        ('await Files.insert_new_file(__user__["id"], {"id": "1"})', "no attribute 'model_dump'"),
        (f'VECTOR_DB_CLIENT.upsert("notes", [{ITEM}])', "not subscriptable"),
        ("await get_memories(__request__)", "'Depends' object has no attribute"),
        (f"{USER}await upload_file_handler(__request__, {UPLOAD}, process=False, user=user)", "Error"),
        ('FileForm(id="1", name="a", path="a")', "Field required"),
        (f"{USER}user.api_key", "no attribute 'api_key'"),
        (f'{USER}user["name"]', "not subscriptable"),
        ('len(await Chats.get_chats_by_user_id(__user__["id"]))', "has no len()"),
        ('Storage.upload_file(io.BytesIO(b"a"), "a.txt")', "'tags'"),
        ("async with get_db() as db:\n    pass", "asynchronous context manager"),
        ("with get_async_db() as db:\n    pass", "context manager"),
        (
            f'{USER}url = await upload_image(__request__, b"a", "image/gif", {{}}, user)\n'
            'return f"<{url}>"',
            "<(",
        ),
        ('SRC_LOG_LEVELS["MAIN"]', "'MAIN'"),
        ("__request__.app.state.WEBHOOK_URL", "no attribute 'WEBHOOK_URL'"),
        ("__request__.app.state.config.WEBUI_URL", "no attribute 'config'"),
        ('return "got " + repr(await Config.get("ENABLE_SIGNUP"))', "got None"),
        ('return "got " + repr(await Config.get("rag.web.search.result_count"))', "got None"),
    ],
)
def test_what_is_reported_goes_wrong(server, body, said):
    text = extension(body if "return" in body else f'{body}\nreturn "fine"')
    assert said in server.call_tool(server.save(text), "run")
    assert set(codes(text)) - {"OWU402"}


@pytest.mark.parametrize(
    "body",
    [
        f"{USER}await generate_chat_completion(__request__, {ASK}, user)",
        f"{USER}await get_memories(__request__, user)",  # The marker for `db` does no harm here.
        f"{USER}await upload_file_handler(__request__, {UPLOAD}, metadata={{}}, process=False, user=user)",
        'assert await Config.get("web.search.result_count")',
    ],
)
def test_the_remedies_work(server, body):
    text = extension(f'{body}\nreturn "fine"')
    assert server.call_tool(server.save(text), "run") == "fine"
    assert codes(text) == []


def test_a_constructor_can_wait_for_a_table(server):
    members = "def __init__(self):\n    self._name = Users.get_first_user().name"
    text = tool("return self._name", top=IMPORTS, members=members)
    assert server.save(text) is None
    assert server.call_tool(server.save(fixed(text, unsafe=True)), "run") == "Ada"


def test_a_pipe_that_is_called_for_a_table_row_gets_no_user(server):
    pipe = "class Pipe:\n    async def pipe(self, body: dict, __user__: dict):\n        return str(__user__)"
    ask = ASK.replace("mock", server.enable(pipe))
    text = extension(f"return str(await generate_chat_completion(__request__, {ask}, User(**__user__)))")
    said = server.call_tool(server.save(text), "run")
    assert "'content': '{}'" in said


def test_the_completion_endpoint_runs_the_inlet_again(server):
    text = f"""
        from open_webui.main import generate_chat_completions
        from open_webui.models.users import Users

        class Filter:
            depth = 0

            async def inlet(self, body: dict, __user__: dict, __request__):
                self.depth += 1
                if self.depth == 3:
                    raise ValueError("entered three times")
                user = await Users.get_user_by_id(__user__["id"])
                await generate_chat_completions(__request__, {ASK}, user)
                return body
    """
    server.enable(code(text), everywhere=True)
    assert "entered three times" in server.api_call().text

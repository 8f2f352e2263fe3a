"""Extensions that use the server's own code."""

from support import findings, tool

USERS = "from open_webui.models.users import Users"
TOP = f"""
import asyncio
from open_webui.models.chats import Chats
from open_webui.models.files import FileForm, Files
from open_webui.models.users import InterfaceSettings, User, UserModel
{USERS}
from open_webui.retrieval.vector.factory import VECTOR_DB_CLIENT
from open_webui.retrieval.vector.main import VectorItem
from open_webui.routers.files import upload_file_handler
from open_webui.routers.images import upload_image
from open_webui.routers.memories import AddMemoryForm, add_memory, get_memories
from open_webui.storage.provider import Storage
from open_webui.utils.chat import generate_chat_completion
from open_webui.utils.middleware import add_file_context, process_tool_result
from open_webui.utils.misc import get_last_user_message
"""
USER = "UserModel(**__user__)"


def calling(body):
    return tool(body, ", __user__: dict = None, __request__=None", TOP)


def only(text, code, server=None):
    (finding,) = [finding for finding in findings(text, server) if finding.code != "OWU402"]
    assert finding.code == code
    return finding


def requiring(version, text):
    return f'"""\ntitle: A\nrequired_open_webui_version: {version}\n"""\n{text}'

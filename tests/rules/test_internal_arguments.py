"""The rules on the arguments of the server's functions and models."""

import pytest
from server_samples import USER, calling, only
from support import codes, fixed


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("await Users.get_user_by_id()", "needs 'id'"),
        ("await Users.get_user_by_id(1, 2, 3)", "at most 2"),
        ("await Users.get_user_by_id(1, id=1)", "'id' twice"),
        ("await Users.get_user_by_id(1, name=1)", "no parameter 'name'"),
        ('await Users.get_user_by_id(**{"user_id": 1})', "no parameter 'user_id'"),
        ('Storage.upload_file(open("a"), "a")', "needs 'tags'"),
        ('await asyncio.to_thread(Storage.upload_file, open("a"), "a")', "needs 'tags'"),
    ],
)
def test_arguments(call, complaint):
    assert complaint in only(calling(f'{call}\nreturn ""'), "OWU804").message


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("await generate_chat_completion(__request__, {}, __user__)", "Users.get_user_by_id"),
        ('await generate_chat_completion(__request__, {}, user=__user__["id"])', "gets text for 'user'"),
        ('await Files.insert_new_file("a", {"id": "1"})', "gets a dict for 'form_data'"),
        ('VECTOR_DB_CLIENT.upsert("a", [VectorItem(**item) for item in input()])', "each element by key"),
    ],
)
def test_an_argument_of_the_wrong_type(call, said):
    assert said in only(calling(f'{call}\nreturn ""'), "OWU807").message


def test_a_marker_is_left():
    assert (
        "pass user=await Users" in only(calling("return await get_memories(__request__)"), "OWU808").message
    )
    text = calling(f"await upload_file_handler(__request__, input(), user={USER})\nreturn ''")
    mended = fixed(text, unsafe=True)
    assert "metadata=None" in mended and codes(mended) == []


@pytest.mark.parametrize(
    ("built", "said"),
    [
        ('FileForm(id="1", name="a", path="a")', "needs 'filename'"),
        ('FileForm(**{"id": "1", "path": "a"})', "needs 'filename'"),
        ('AddMemoryForm("a")', "keywords only"),
        ("AddMemoryForm(content=None)", "gets None for 'content'"),
        ('FileForm(id=1, filename="a", path="a")', "gets a number for 'id'"),
        ('FileForm(id="1", filename="a", path="a", metas={})', "did you mean 'meta'?"),
        ("InterfaceSettings(colour=1)", "has no field 'colour'"),
    ],
)
def test_a_form_with_the_wrong_fields(built, said):
    assert said in only(calling(f'print({built})\nreturn ""'), "OWU809").message


@pytest.mark.parametrize(
    "call",
    [
        f"await generate_chat_completion(__request__, {{}}, {USER})",
        "await generate_chat_completion(__request__, {}, input())",
        'await process_tool_result(__request__, "a", "b", "pipe", user=__user__)',  # read only for MCP tools
        f"await get_memories(__request__, {USER})",  # The marker for `db` is never used.
        "await get_memories(__request__, **input())",
        'FileForm(id="1", filename="a", path="a", unrelated=1)',
        "FileForm(**input())",
        'VECTOR_DB_CLIENT.upsert("a", [{"id": "1"}])',
    ],
)
def test_calls_that_work(call):
    assert set(codes(calling(f'{call}\nreturn ""'))) <= {"OWU402"}


def test_a_table_row_is_no_user():
    body = "user = User(**__user__)\nreturn await generate_chat_completion(__request__, {}, user)"
    assert only(calling(body), "OWU810").line == calling(body).count("\n") - 1
    assert codes(calling("return str(await get_memories(__request__, User(**__user__)))")) == []

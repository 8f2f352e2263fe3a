"""The reader of Open WebUI's source, and the table that it writes."""

import pytest
from support import code, release

from owui_lint.maintain import api_table
from owui_lint.server import api, config_keys, moves, parameters, table, versions
from owui_lint.server.entries import APP_SETTINGS, APP_STATE, CONFIG_KEYS, VALUE, Entry
from owui_lint.server.reading.package import Package
from owui_lint.server.source import SourceRelease
from owui_lint.server.versions import NEWEST

ROWS = "open_webui.models.rows"


def read(text, module=ROWS):
    return Package({"models/rows.py": code(text).encode()}).names(module)


def release_of(text, tmp_path):
    return SourceRelease((0, 99, 0), tmp_path, {"models/rows.py": code(text).encode()}, None)


def test_a_module_is_read_without_running_it():
    names = read("""
        raise SystemExit
        from .other import thing
        try:
            FLAG = 1
        except ImportError:
            pass
        if TYPE_CHECKING:
            import never
        class Table:
            async def find(self, id, db=None, *, strict, **rest): return {}
        Rows = Table()
        Same = Rows
        GONE = 1
        del GONE
    """)
    assert names == {
        "": Entry("module"),
        "thing": Entry("alias", "open_webui.models.other.thing"),
        "FLAG": VALUE,
        "Table": Entry("class"),
        "Table.find": Entry("async", signature="id,db=,*,strict,**", type="dict"),
        "Rows": Entry("value", type="Table()"),
        "Same": Entry("alias", "Rows"),
    }


@pytest.mark.parametrize(
    ("definition", "kind"),
    [
        ("@router.get('/')\nasync def f(): ...", "async"),
        ("@cached(ttl=1)\nasync def f(): ...", "async"),
        ("@throttle(1)\nasync def f(): ...", "value"),
        ("async def f():\n    yield 1", "value"),
        ("def f() -> Awaitable: ...", "value"),
        ("@asynccontextmanager\nasync def f():\n    yield 1", "async with"),
        ("f = contextmanager(g)", "with"),
        ("f = PersistentConfig('F', 'a.f', 1)", "setting"),
        ("if a:\n    def f(): ...\nelse:\n    async def f(): ...", "value"),
    ],
)
def test_kinds(definition, kind):
    assert read(definition)["f"].kind == kind


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("return Row.model_validate(a) if a else None", "None|Row()"),
        ("if a:\n        return Row(id=a)", "None|Row()"),
        ("if a:\n        return []\n    return [Row(**each) for each in a]", "list[Row()]"),
        ("row = await f(a)\n    return row, f'{a}'", "tuple[await f(),str]"),
        ("rows = []\n    rows.append(a)\n    return rows", "list"),
        ("print(a)", "None"),
        ("return a.anything", ""),
        ("row = Row()\n    for row in a: pass\n    return row", ""),
    ],
)
def test_a_result_is_what_is_returned_and_not_what_is_declared(body, result):
    assert read(f"class Row: ...\nasync def f(a) -> str:\n    {body}")["f"].type == result


def test_fields_are_inherited(tmp_path):
    text = """
        class Form(BaseModel):
            model_config = ConfigDict(extra="forbid")
            id: str
            shared: ClassVar[int] = 1
        class Longer(Form):
            tags: Optional[List[Form]] = Field(default_factory=list)
            size: int = Field(..., gt=0)
    """
    server = release_of(text, tmp_path)
    longer = api.lookup(f"{ROWS}.Longer", server)
    fields = api.fields(longer, server)
    assert {name: field.entry.is_required for name, field in fields.items()} == {
        "id": True,
        "size": True,
        "tags": False,
    }
    assert api.types_of(fields["tags"], server) == (
        api.Type("None"),
        api.Type("list", ((api.Type(f"{ROWS}.Form"),),)),
    )
    assert api.extra(longer, server) == "forbid"
    kinds = [api.lookup(f"{ROWS}.Longer().{name}", server).kind for name in ("model_dump", "get")]
    assert kinds == [api.UNKNOWN, api.MISSING]


def test_what_a_function_needs_of_its_arguments(tmp_path):
    text = """
        def route(user=Depends(a), db=Depends(b), note=Form(None), deep=Query(True), spare=Query(1)):
            helper(note, deep, person=user, session=db)
        def helper(note, deep, person, session):
            if isinstance(session, Session):
                session.commit()
            route(person)
            return person.id
    """
    server = release_of(text, tmp_path)
    route = api.lookup(f"{ROWS}.route", server)
    assert parameters.demands(route, "user", server).attributes == ("id",)
    markers = [
        parameters.harmful_marker(route, name, server) for name in ("user", "db", "note", "deep", "spare")
    ]
    assert markers == [("Depends", ""), None, ("Form", "None"), None, None]


def test_registries():
    text = """
        app.state.MODELS = {}
        app.state.config.VOICE = AUDIO_VOICE
        DEFAULT_CONFIG = {"audio.voice": AUDIO_VOICE}
        def cache(request, name):
            setattr(request.app.state, name, {})
        async def tools(request):
            await Config.upsert({"tools.seen": True})
            return cache(request, "TOOLS")
    """
    assert set(read(text, APP_STATE)) == {"", "MODELS", "TOOLS"}
    assert read(text, APP_SETTINGS)["VOICE"].target == "AUDIO_VOICE"
    assert set(read(text, CONFIG_KEYS)) == {"", "audio.voice", "tools.seen"}


def test_modules_that_import_a_name_from_each_other(tmp_path):
    server = release_of("from open_webui.models.rows import loop", tmp_path)
    assert api.lookup(f"{ROWS}.loop", server).kind == api.UNKNOWN


def test_the_log_levels_were_emptied():
    keys = [api.lookup("open_webui.env.SRC_LOG_LEVELS", release(name)).entry.keys for name in ("0.6.5", None)]
    assert "MAIN" in keys[0] and keys[1] == ()


def test_old_settings_lead_to_their_keys():
    assert config_keys.key_of_attribute("TTS_ENGINE", NEWEST) == "audio.tts.engine"
    assert config_keys.key_of_variable("AUDIO_TTS_ENGINE", NEWEST) == "audio.tts.engine"
    assert config_keys.renamed_key("oauth.oidc.client_id", NEWEST) == "oauth.client_id"
    assert config_keys.key_of_attribute("ENABLE_NOTHING", NEWEST) is None


@pytest.mark.parametrize(
    ("path", "home"),
    [
        ("apps.ollama.main.generate_chat_completion", ("open_webui.routers.ollama", False)),
        ("apps.ollama.main.get_all_models", ("open_webui.routers.ollama", False)),
        ("apps.webui.models.users", ("open_webui.models", True)),
        ("apps.retrieval.vector.connector.VECTOR_DB_CLIENT", ("open_webui.retrieval.vector.factory", True)),
        ("apps.ollama.main", None),  # not the function `main` that another module gained
        ("apps.images.main.save_b64_image", None),  # moved, and then removed
    ],
)
def test_where_a_name_went(path, home):
    assert moves.new_home(f"open_webui.{path}", NEWEST) == home


@pytest.mark.parametrize("server", ["0.5.0", "0.12.4"])
def test_a_new_home_has_the_name(server):
    modules = [module for module in table.stored_modules() if ".apps." in module]
    paths = [
        f"{module}.{name}" for module in modules for name in table.histories(module) if name.isidentifier()
    ]
    homes = {path: home for path in paths if (home := moves.new_home(path, release(server)))}
    assert len(homes) > 1000
    assert all(
        api.exists(f"{home.module}.{path.split('.')[-1]}", release(server)) for path, home in homes.items()
    )


@pytest.mark.parametrize(
    ("path", "successor"),
    [
        ("models.skills.Skills.get_skills_by_user_id", "get_skills(user_id=...)"),
        ("models.memories.Memories.update_memory_by_id", "update_memory_by_id_and_user_id"),
        ("internal.db.get_db_context", "get_async_db_context"),
        ("utils.plugin.load_tools_module_by_id", "load_tool_module_by_id"),
        ("routers.images.load_b64_image_data", None),
        ("routers.images.upload_file", None),  # It was only imported there.
    ],
)
def test_successors(path, successor):
    assert moves.successor(f"open_webui.{path}", NEWEST) == successor


def test_the_stored_table_is_what_its_writer_would_write():
    assert api_table.render(api_table.stored_snapshots()) == versions.API_TABLE.read_text(encoding="utf-8")

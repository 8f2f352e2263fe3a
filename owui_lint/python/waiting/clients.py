"""What the objects of common libraries do to an event loop.

An object is known by its path, as `Imported` spells it: `httpx.Client().get` is the `get` of a client.
"""

import re
from collections.abc import Callable, Mapping
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class Style(Enum):
    """Which of `with` and `async with`, or of `for` and `async for`, an object takes."""

    SYNC = "sync"
    ASYNC = "async"


class Api(NamedTuple):
    """A module, or a kind of object. The first five fields are patterns that have to match in full."""

    path: str  # without the package's name
    blocks: str = ""  # the calls that wait, and hold up the thread meanwhile
    awaits: str = ""  # the calls that do nothing until they are awaited
    returns: str = ""  # the calls that give their result at once
    starts: str = ""  # the calls that run by themselves, and give a future to await
    style: Style | None = None
    counterparts: Mapping[str, str] = {}  # its own names for what other libraries' objects have
    is_stream: bool = False  # Reading it waits for the other end.
    is_thread_bound: bool = False
    has_transactions: bool = False


SYNC, ASYNC = Style.SYNC, Style.ASYNC

_MEMBERS = r"(\.[a-z_]+)*"
_VERBS = "get|post|put|patch|delete|head|options|request"
_MODELS = "create|generate|edit|parse|list|retrieve|count_tokens|upload"
_GEMINI = "generate_content(_stream)?|generate_(images|videos)|edit_image|embed_content|count_tokens|list|get"
_OLLAMA = "chat|generate|embed|embeddings|list|show|pull|ps"
_SQL = "execute|executemany|executescript|callproc|commit|rollback"
_REDIS = (
    "get|set|setex|setnx|mget|mset|delete|exists|expire|ttl|incr|incrby|decr|ping|keys|scan|publish"
    "|hget|hgetall|hset|hdel|lpush|rpush|lpop|rpop|blpop|brpop|lrange|sadd|srem|smembers|zadd|zrange"
)
_REDIS_CLIENT = r"\.((Strict)?Redis(Cluster)?(\.from_url)?|from_url)\(\)"
_OPENAI_OPTIONS = r"\(\)(\.with_options\(\))?"
_ANTHROPIC = r"Anthropic(Bedrock|Vertex)?\(\)"
_REQUESTS_SESSION = r"(\.sessions)?\.[Ss]ession\(\)"
_REQUESTS_REPLY = rf"(\.api|{_REQUESTS_SESSION})?\.({_VERBS})\(\)"
_AIOHTTP_REQUEST = rf"(\.ClientSession\(\))?\.({_VERBS})\(\)"
_BOTO_CLIENT = r"(\.(session\.)?Session\(\))?\.client\(\)"
_CHAT_MODEL = r"\.(Azure)?Chat\w+\(\)(\.(bind_tools|with_structured_output|bind)\(\))?"


def _database(module: str = "", is_thread_bound: bool = False) -> list[Api]:
    connection = rf"{module}\.(connect|Connection)\(\)"
    cursor = rf"{connection}(\.cursor\(\))?(\.execute\(\))?"
    return [
        Api(module, "connect"),
        Api(cursor, _SQL, style=SYNC, is_thread_bound=is_thread_bound, has_transactions=True),
    ]


def _conversation(makers: str, quick: str) -> list[Api]:
    """A connection on which all public calls but a few quick ones are round trips."""
    return [Api("", makers), Api(rf"\.({makers})\(\)", rf"(?!(set_\w+|{quick})$)[a-z]\w+", style=SYNC)]


_LIBRARIES: dict[str, list[Api]] = {
    # The standard library
    "builtins": [Api(r"\.open\(\)", returns="read|readlines|write", style=SYNC)],
    "time": [Api("", "sleep")],
    "os": [Api("", "system"), Api(r"\.popen\(\)", "read|readlines", is_stream=True)],
    "subprocess": [
        Api("", "run|call|check_call|check_output|getoutput|getstatusoutput"),
        Api(r"\.Popen\(\)", "wait|communicate", style=SYNC),
        Api(r"\.Popen\(\)\.std(out|err)", "read|readline|readlines", style=SYNC, is_stream=True),
    ],
    "socket": [
        Api("", "create_connection|getaddrinfo|gethostbyname|gethostbyaddr"),
        Api(
            r"\.(socket|create_connection)\(\)", "connect|connect_ex|accept|recv|recvfrom|sendall", style=SYNC
        ),
    ],
    "urllib": [
        Api(r"\.request", "urlopen|urlretrieve"),
        Api(r"\.request\.build_opener\(\)", "open"),
        Api(
            r"\.request\.(urlopen|build_opener\(\)\.open)\(\)",
            "read|readline|readlines",
            style=SYNC,
            is_stream=True,
        ),
    ],
    "http": [
        Api(r"\.client\.HTTPS?Connection\(\)", "connect|request|getresponse"),
        Api(r"\.client\.HTTPS?Connection\(\)\.getresponse\(\)", "read|readline", is_stream=True),
    ],
    "smtplib": _conversation("SMTP|SMTP_SSL", "close|has_extn"),
    "imaplib": _conversation("IMAP4|IMAP4_SSL", "response|socket|shutdown"),
    "poplib": _conversation("POP3|POP3_SSL", "close|getwelcome"),
    "ftplib": _conversation("FTP|FTP_TLS", "close|getwelcome"),
    "sqlite3": _database(is_thread_bound=True),
    "threading": [
        Api(r"\.Thread\(\)", "join"),
        Api(r"\.Event\(\)", "wait"),
        Api(r"\.(R?Lock|(Bounded)?Semaphore|Condition)\(\)", style=SYNC),
        Api(r"\.local\(\)", is_thread_bound=True),
    ],
    "concurrent": [
        Api(r"\.futures", "wait|as_completed"),
        Api(r"\.futures\.as_completed\(\)", style=SYNC, is_stream=True),
        Api(r"\.futures\.(Thread|Process)PoolExecutor\(\)", "map", style=SYNC),
        Api(r"\.futures\.(Thread|Process)PoolExecutor\(\)\.map\(\)", style=SYNC, is_stream=True),
        Api(r"\.futures\.(Thread|Process)PoolExecutor\(\)\.submit\(\)", "result"),
    ],
    "asyncio": [
        Api(
            "",
            awaits="sleep|to_thread|wait_for|wait|open_connection|create_subprocess_(exec|shell)",
            starts="gather",
        ),
        Api(r"\.get_(running|event)_loop\(\)", starts="run_in_executor"),
        Api(r"\.(Lock|(Bounded)?Semaphore|Condition)\(\)", awaits="acquire", style=ASYNC),
        Api(r"\.(timeout|timeout_at|TaskGroup)\(\)", style=ASYNC),
        Api(r"\.Event\(\)", awaits="wait"),
        Api(r"\.(Lifo|Priority)?Queue\(\)", awaits="get|put|join"),
        Api(r"\.create_subprocess_(exec|shell)\(\)", awaits="wait|communicate"),
        Api(r"\.create_subprocess_(exec|shell)\(\)\.std(out|err)", awaits="read|readline", style=ASYNC),
        Api(r"\.run_coroutine_threadsafe\(\)", "result"),
    ],
    # HTTP
    "requests": [
        Api(r"(\.api)?", _VERBS),
        Api(_REQUESTS_SESSION, f"{_VERBS}|send", style=SYNC),
        Api(
            _REQUESTS_REPLY,
            returns="json|raise_for_status",
            style=SYNC,
            counterparts={"status": "status_code"},
        ),
        Api(rf"{_REQUESTS_REPLY}\.iter_(lines|content)\(\)", style=SYNC),
    ],
    "urllib3": [Api(r"(\.PoolManager\(\))?", "request")],
    "httpx": [
        Api("", f"{_VERBS}|stream"),
        Api(r"\.Client\(\)", f"{_VERBS}|send|stream", style=SYNC),
        Api(r"(\.Client\(\))?\.stream\(\)", style=SYNC, is_stream=True),
        Api(r"\.AsyncClient\(\)", awaits=f"{_VERBS}|send|aclose", style=ASYNC),
        Api(rf"(\.(Async)?Client\(\))?\.({_VERBS})\(\)", returns="json|raise_for_status"),
        Api(r"\.AsyncClient\(\)\.stream\(\)", awaits="aread|aclose", style=ASYNC),
        Api(r"\.AsyncClient\(\)\.\w+\(\)\.aiter_\w+\(\)", style=ASYNC),
    ],
    "aiohttp": [
        Api(r"\.ClientSession\(\)", awaits=f"{_VERBS}|ws_connect|close", style=ASYNC),
        Api(
            _AIOHTTP_REQUEST,
            awaits="json|text|read",
            returns="raise_for_status",
            style=ASYNC,
            counterparts={
                "status_code": "status",
                "iter_lines": "content",
                "iter_content": "content.iter_any()",
            },
        ),
        Api(rf"{_AIOHTTP_REQUEST}\.content", awaits="read|readline|readany", style=ASYNC),
        Api(rf"{_AIOHTTP_REQUEST}\.content\.iter_\w+\(\)", style=ASYNC),
        Api(r"\.ClientSession\(\)\.ws_connect\(\)", awaits=r"send_\w+|receive\w*|close", style=ASYNC),
    ],
    "aiofiles": [Api(r"\.open\(\)", awaits="read|readline|readlines|write|writelines|flush", style=ASYNC)],
    "starlette": [Api(r"\.concurrency", awaits="run_in_threadpool")],
    "fastapi": [Api(r"\.concurrency", awaits="run_in_threadpool")],
    "mcp": [
        Api(r"(\.client\.session)?\.ClientSession\(\)", awaits=r"initialize|call_tool|list_\w+", style=ASYNC)
    ],
    "websockets": [Api(r"\.connect\(\)", awaits="send|recv|close", style=ASYNC)],
    "websocket": [Api("", "create_connection"), Api(r"\.(create_connection|WebSocket)\(\)", "connect|recv")],
    # Models
    "openai": [
        Api(rf"(\.(Azure)?OpenAI{_OPENAI_OPTIONS})?\.[a-z_]+{_MEMBERS}", _MODELS),
        Api(rf"\.(Azure)?OpenAI{_OPENAI_OPTIONS}({_MEMBERS}\.create\(\))?", style=SYNC),
        Api(rf"\.Async(Azure)?OpenAI{_OPENAI_OPTIONS}({_MEMBERS}\.create\(\))?", style=ASYNC),
        Api(
            rf"\.Async(Azure)?OpenAI{_OPENAI_OPTIONS}{_MEMBERS}", awaits="create|generate|edit|parse|retrieve"
        ),
    ],
    "anthropic": [
        Api(rf"\.{_ANTHROPIC}\.[a-z_]+{_MEMBERS}", f"{_MODELS}|stream"),
        Api(rf"\.{_ANTHROPIC}{_MEMBERS}\.stream\(\)", style=SYNC, is_stream=True),
        Api(rf"\.Async{_ANTHROPIC}(\.beta)?\.messages", awaits="create|count_tokens"),
        Api(rf"\.Async{_ANTHROPIC}(\.beta)?\.messages\.stream\(\)(\.text_stream)?", style=ASYNC),
    ],
    "google": [
        Api(r"\.genai\.Client\(\)\.(models|files|operations)", f"{_GEMINI}|upload|download"),
        Api(r"\.genai\.Client\(\)\.models\.generate_content_stream\(\)", style=SYNC, is_stream=True),
        Api(r"\.genai\.Client\(\)\.aio\.models", awaits=_GEMINI),
        Api(r"\.generativeai", "list_models|embed_content|upload_file"),
        Api(r"\.generativeai\.list_models\(\)", style=SYNC, is_stream=True),
        Api(r"\.generativeai\.GenerativeModel\(\)(\.start_chat\(\))?", "generate_content|send_message"),
    ],
    "ollama": [Api(r"(\.Client\(\))?", _OLLAMA), Api(r"\.AsyncClient\(\)", awaits=_OLLAMA)],
    "litellm": [Api("", "completion|embedding|image_generation", "acompletion|aembedding")],
    **{
        package: [
            Api(_CHAT_MODEL, "invoke|batch", "ainvoke|abatch"),
            Api(rf"{_CHAT_MODEL}\.astream\(\)", style=ASYNC),
        ]
        for package in ("langchain_openai", "langchain_ollama", "langchain_anthropic")
    },
    # Other services
    "boto3": [
        Api(
            _BOTO_CLIENT,
            r"(?!get_(paginator|waiter)|generate_|can_)[a-z]+_\w+",
        ),
        Api(rf"{_BOTO_CLIENT}\.get_object\(\)"),
        Api(rf"{_BOTO_CLIENT}\.get_object\(\)\[\]", "read", is_stream=True),
    ],
    "googleapiclient": [Api(r"\.discovery\.build\(\)(\.\w+\(\))+", "execute")],
    "kubernetes": [Api(r"\.client\.\w+Api\(\)", r"(list|read|create|patch|replace|delete)_\w+")],
    "paramiko": [
        Api(r"\.SSHClient\(\)", "connect|exec_command|open_sftp"),
        Api(r"\.SSHClient\(\)\.open_sftp\(\)", "get|put|listdir|stat|remove|mkdir"),
    ],
    "ddgs": [Api(r"\.DDGS\(\)", "text|images|news|videos")],
    "duckduckgo_search": [Api(r"\.DDGS\(\)", "text|images|news|videos")],
    "youtube_transcript_api": [
        Api(r"\.YouTubeTranscriptApi(\(\))?", "fetch|list|get_transcript|list_transcripts"),
        Api(r"\.YouTubeTranscriptApi(\(\))?\.list(_transcripts)?\(\)(\.find_\w+\(\)|\[\])?", "fetch"),
    ],
    "yt_dlp": [Api(r"\.YoutubeDL\(\)", "extract_info|download", style=SYNC)],
    "yfinance": [Api("", "download"), Api(r"\.Ticker\(\)", "history")],
    "playwright": [Api(r"\.sync_api\.sync_playwright\(\).*", is_thread_bound=True)],
    # Databases
    "redis": [Api(_REDIS_CLIENT, _REDIS), Api(rf"\.asyncio{_REDIS_CLIENT}", awaits=_REDIS)],
    "pymongo": [
        Api(
            r"\.MongoClient\(\).*",
            "find_one|insert_(one|many)|update_(one|many)|delete_(one|many)|count_documents|aggregate",
        )
    ],
    "sqlalchemy": [
        Api(r"\.create_engine\(\)", "connect"),
        Api(r"\.create_engine\(\)\.(connect|begin)\(\)", _SQL, style=SYNC, has_transactions=True),
        Api(r"\.orm\.(sessionmaker\(\)|Session)\(\)", _SQL, style=SYNC, has_transactions=True),
        Api(r"\.orm\.(sessionmaker\(\)|Session)\(\)\.query\(\)(\.\w+\(\))*", "all|first|one|count|scalar"),
    ],
    "mysql": _database(r"\.connector"),
    **{name: _database() for name in ("psycopg2", "psycopg", "pymysql", "pyodbc", "pymssql", "oracledb")},
    "MySQLdb": _database(),
}

# The names that lead to all of the above, in packages that files use for much else too.
_WAYS_IN = {
    "builtins": "open",
    "time": "sleep",
    "os": "system popen",
    "urllib": "urlopen urlretrieve build_opener",
    "starlette": "run_in_threadpool",
    "fastapi": "run_in_threadpool",
    "google": "Client GenerativeModel list_models embed_content upload_file",
    "asyncio": "sleep to_thread wait_for wait open_connection create_subprocess_exec create_subprocess_shell "
    "Lock Semaphore BoundedSemaphore Condition Event Queue LifoQueue PriorityQueue timeout timeout_at "
    "TaskGroup run_coroutine_threadsafe gather get_running_loop get_event_loop",
}

_NOTHING_KNOWN = Api("")
_REMEMBERED = 4096


def is_known(package: str) -> bool:
    return package in _LIBRARIES


def ways_in(package: str) -> list[str]:
    """Empty if any use of the package may lead to an object of the table."""
    return _WAYS_IN.get(package, "").split()


@lru_cache(_REMEMBERED)
def _entries(path: str) -> list[Api]:
    package = path.partition(".")[0]
    return [api for api in _LIBRARIES.get(package, ()) if re.fullmatch(api.path, path.removeprefix(package))]


def describe(path: str) -> Api:
    """The entry for an object, which claims nothing if the table has none."""
    return next(iter(_entries(path)), _NOTHING_KNOWN)


def is_worth_following(path: str) -> bool:
    """Not so for the data that a client gives, such as parsed JSON."""
    is_module_or_new_object = "(" not in path.removesuffix("()")
    return is_module_or_new_object or bool(_entries(path)) or blocks(path) or needs_await(path)


def blocks(function: str) -> bool:
    return _is_listed(function, lambda api: api.blocks)


def needs_await(function: str) -> bool:
    return _is_listed(function, lambda api: api.awaits)


def gives_future(function: str) -> bool:
    return _is_listed(function, lambda api: api.starts)


def refuses_await(function: str) -> bool:
    return blocks(function) or _is_listed(function, lambda api: api.returns)


def _is_listed(function: str, pattern_of: Callable[[Api], str]) -> bool:
    owner, _, name = function.rpartition(".")
    return any(re.fullmatch(pattern_of(api), name) for api in _entries(owner))

"""A new import goes where isort would put it, and one that a fix leaves unused goes away."""

import isort
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owui_lint.fixes.splice import splice
from owui_lint.plans.steps import AddImport, DropUnusedImport
from owui_lint.python.source import Source

HEADER = '"""\ntitle: A\n"""\n\n'
CLASS = "\n\nclass Tools:\n    pass\n"
ASYNCIO, FIELD = AddImport("", "asyncio"), AddImport("pydantic", "Field")
PRESENT = [
    "from __future__ import annotations",
    "import abc",
    "import base64, os",
    "import urllib.parse",
    "# about time\nimport time",
    "from collections import Counter",
    "from concurrent.futures import wait",
    "from typing import Any, TYPE_CHECKING, cast",
    "from typing import AsyncGenerator, AsyncIterator, Awaitable, Callable, Generator, Mapping",
    "import aiohttp",
    "import numpy as np",
    "from PIL import Image",
    "from pydantic import BaseModel",
    "from pydantic import field_validator",
    "from starlette.requests import Request",
]
NEW = [
    ASYNCIO,
    FIELD,
    AddImport("", "json"),
    AddImport("", "requests"),
    AddImport("typing", "Optional"),
    AddImport("concurrent.futures", "ThreadPoolExecutor"),
    AddImport("open_webui.models.config", "Config"),
]


def changed(text, *steps):
    return splice(Source(text), steps)


def sort(text):
    return isort.code(text, profile="black")


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.sets(st.sampled_from(PRESENT)), st.lists(st.sampled_from(NEW), min_size=1, unique=True))
def test_sorted_imports_stay_sorted(present, steps):
    text = sort(HEADER + "".join(f"{line}\n" for line in PRESENT if line in present) + CLASS)
    result = changed(text, *steps)
    assert result == sort(result)
    assert all(step.name in result for step in steps)


@pytest.mark.parametrize(
    ("before", "step", "after"),
    [
        (
            "import requests\nimport os\nimport re\n",
            ASYNCIO,
            "import requests\nimport asyncio\nimport os\nimport re\n",
        ),
        ("#!/bin/python\nimport os\n", ASYNCIO, "#!/bin/python\nimport asyncio\nimport os\n"),
        ("x = 1\nimport os\n", ASYNCIO, "x = 1\nimport asyncio\nimport os\n"),
        ("x = asyncio\nimport os\n", ASYNCIO, "import asyncio\n\nx = asyncio\nimport os\n"),
        ("import abc; x = 1\n", ASYNCIO, "import asyncio\n\nimport abc; x = 1\n"),
        ("from pydantic import BaseModel  # why\n", FIELD, "from pydantic import BaseModel, Field  # why\n"),
        (
            "from pydantic import (BaseModel,\n  conint)\n",
            FIELD,
            "from pydantic import (BaseModel,\n  Field, conint)\n",
        ),
        (
            "from pydantic import (\n\tBaseModel,  # a\n)\n",
            FIELD,
            "from pydantic import (\n\tBaseModel,  # a\n\tField,\n)\n",
        ),
        ("from pydantic import (\n  conint,\n)\n", FIELD, "from pydantic import (\n  Field,\n  conint,\n)\n"),
        (
            "from pydantic import BaseModel as B\n",
            FIELD,
            "from pydantic import BaseModel as B\nfrom pydantic import Field\n",
        ),
        ("import abc\r\nimport os\r\n", ASYNCIO, "import abc\r\nimport asyncio\r\nimport os\r\n"),
    ],
)
def test_other_layouts(before, step, after):
    assert changed(before, step) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import os\nimport time\n\nx = 1\n", "import os\n\nx = 1\n"),
        (f"{HEADER}import time\n\nimport requests\n", f"{HEADER}import requests\n"),
        ("import os, time, re\n", "import os, re\n"),
        ("from a import (\n    time,\n    zone,\n)\n", "from a import (\n    zone,\n)\n"),
    ],
)
def test_an_unused_import_is_dropped(before, after):
    assert changed(before, DropUnusedImport("time")) == after


@pytest.mark.parametrize(
    "text",
    [
        "import time\nif __name__ == '__main__':\n    time.time()\n",
        "import time\ndef f(x: list['time.struct_time']): ...\n",
        "import time\neval(text)\n",
        "import time  # needed by plugins\n",
        "try:\n    import time\nexcept ImportError:\n    pass\n",
    ],
)
def test_an_import_that_may_be_used_stays(text):
    assert changed(text, DropUnusedImport("time")) == text


def test_a_new_import_takes_the_place_of_a_dropped_one():
    result = changed(f"{HEADER}import time\n{CLASS}", DropUnusedImport("time"), ASYNCIO)
    assert result == f"{HEADER}import asyncio\n{CLASS}"

"""Small files with one docstring, one set of valves or one model, for the rules that judge declarations."""

import asyncio

from support import code, findings, load, surface, tool

IMPORTS = """
import functools
import json
import os
from typing import Annotated, Any, Literal, Optional
from pydantic import BaseModel, Field, SecretStr, field_validator, model_validator
"""
INIT = "def __init__(self):\n    self.valves = self.Valves()\n"
PASSWORD = 'json_schema_extra={"input": {"type": "password"}}'


def documented(docstring, parameters="city: str", top="", body="return city"):
    """A file with one tool, `run`, that has the given docstring."""
    text = code(docstring).replace("\n", "\n        ").replace("        \n", "\n")
    lines = code(body).replace("\n", "\n        ")
    signature = f"async def run(self, {parameters}):"
    return f'{top}\nclass Tools:\n    {signature}\n        """{text}"""\n        {lines}\n'


def with_parameter(parameter, body="return city", top=IMPORTS):
    """A file whose tool has one described parameter, `city`."""
    return documented("Look.\n\n:param city: A city.\n", parameter, top, body)


def with_valves(field='unit: str = "C"', members=INIT, body="return self.valves.unit", top=IMPORTS):
    fields = field.replace("\n", "\n    ")
    return tool(body, top=top, members=f"class Valves(BaseModel):\n    {fields}\n{members}")


def with_user_valves(body, members="", field='unit: str = "C"'):
    members = f"class UserValves(BaseModel):\n    {field}\n{members}"
    return tool(body, ", __user__: dict = None", IMPORTS, members)


def found(text, number, server=None):
    """The findings of one rule, be it opt-in or not."""
    return [finding for finding in findings(text, server, opt_in=True) if finding.code == f"OWU{number}"]


def safeties(text, number, server=None):
    return [finding.safety for finding in found(text, number, server)]


def sent(text, server=None):
    """The description of a file's one tool, on one line, and those of its parameters."""
    (spec,) = surface(text, server)["tools"]
    properties = spec["parameters"]["properties"]
    texts = {name: schema.get("description") for name, schema in properties.items()}
    return " ".join(spec["description"].split()), texts


def result_of(text, **arguments):
    return asyncio.run(load(text).run(**arguments))


# Bodies of `Valves` that pydantic refuses, and look-alikes that it takes. The server's tests use them too.
PYDANTIC = IMPORTS + "import pydantic\nfrom pydantic import conlist, constr, root_validator, validator"
UNIT = 'unit: str = "C"\n'
CHECK = "\ndef check(cls, value):\n    return value"
FOR_PYDANTIC_1 = [
    'unit: str = Field("C", regex="^C")',
    'unit: str = pydantic.Field("C", const=True)',
    "unit: list[str] = Field([], unique_items=True)",
    'unit: constr(regex="C") = "C"',
    "unit: conlist(str, min_items=1) = []",
    'unit: str = Field("C", pattern="^(?!K)")',
    'unit: str = Field("C", pattern=r"(C)\\1")',
    UNIT + "__root__: int = 1",
    UNIT + "@root_validator" + CHECK,
    UNIT + "@root_validator(pre=False)" + CHECK,
    UNIT + '@field_validator("unit", pre=True)' + CHECK,
    UNIT + "@model_validator(pre=True)" + CHECK,
    UNIT + '@validator("unit", allow_reuse=True)\ndef check(cls, value, field):\n    return value',
    UNIT + 'model_config = {"extra": "ignore"}\nclass Config:\n    extra = "ignore"',
]
REFUSED_MODELS = [
    'unit: str = Field("C", "A unit.")',
    'unit: str = Field("C", default="K")',
    "unit: list = Field(default=[], default_factory=list)",
    UNIT + '@field_validator("units")' + CHECK,
    UNIT + "@field_validator" + CHECK,
    UNIT + "@model_validator" + CHECK,
    UNIT + '@field_validator("unit")\ndef check(self, value):\n    return value',
]
ACCEPTED_MODELS = [
    'unit: str = Field("C", regex=None, env="UNIT", allow_mutation=False)',
    "unit: list[str] = Field([], min_items=0)",
    "unit: list[str] = Field(..., default_factory=list)",
    'unit: str = Field("C", pattern=r"[(?!]\\(?=\\\\1")',
    'unit: str = Field("C", pattern="^(?!K)")\nmodel_config = {"regex_engine": "python-re"}',
    UNIT + "@root_validator(pre=True)" + CHECK,
    UNIT + "@root_validator(skip_on_failure=True)" + CHECK,
    UNIT + '@validator("unit", pre=True, always=True)\ndef check(cls, value, values):\n    return value',
    UNIT + '@field_validator("*")' + CHECK,
    UNIT + '@field_validator("other", check_fields=False)' + CHECK,
    UNIT + '@model_validator(mode="after")\ndef check(self):\n    return self',
    UNIT + "class Config:\n    orm_mode = True",
]

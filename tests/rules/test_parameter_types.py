"""OWU307, OWU308 and OWU310."""

import pytest
from declarations import IMPORTS, documented, found, with_parameter
from support import codes, tool

from owui_lint.findings import Outcome


def test_the_server_postpones_annotations_from_096():
    model = "class Place(BaseModel):\n    name: str"
    nested = tool('return ""', ", __user__: Place = None", "from pydantic import BaseModel", model)
    assert (codes(nested, "0.9.5"), codes(nested, "0.9.6")) == ([], ["OWU307"])
    later = tool('return ""', ", __user__: Place = None", "from pydantic import BaseModel") + model
    assert (codes(later, "0.9.5"), codes(later, "0.9.6")) == (["OWU307"], [])


def test_a_dataclass_parameter_can_use_only_builtin_names():
    top = (
        "from dataclasses import dataclass\nfrom typing import "
        "Optional\n@dataclass\nclass Place:\n    name: {}"
    )
    texts = [
        documented("Look.\n:param city: A city.\n", "city: Place", top.format(kind))
        for kind in ("str", "Optional[str]")
    ]
    assert [codes(text) for text in texts] == [[], ["OWU308"]]


@pytest.mark.parametrize(
    ("annotation", "reason"),
    [
        ('"Missing"', "'Missing' is not defined"),
        ("Optional[list[Missing]]", "'Missing' is not defined"),
        ('"a city"', "is not a type"),
        ("callable[[str], str]", "takes no [...]"),
        ("callable | None", "| does not apply to 'callable'"),
        ('"str" | None', "| does not apply to 'str'"),
    ],
)
def test_annotations_that_raise(annotation, reason):
    text = tool('return ""', f", __user__: {annotation} = None, __id__: {annotation} = None", IMPORTS)
    (finding,) = found(text, 307)
    assert reason in finding.message


@pytest.mark.parametrize(
    "annotation", ['Literal["a city"]', 'Annotated[str, "a city"]', 'Optional[int] | "str"']
)
def test_strings_that_are_fine(annotation):
    assert not found(tool('return ""', f", __user__: {annotation} = None", IMPORTS), 307)


@pytest.mark.parametrize(
    "parameter", ["city: Optional[str] = None", "city: int | str", "city: Any", "city=''"]
)
def test_releases_that_need_one_plain_type(parameter):
    text = with_parameter(parameter)
    verdicts = [
        [one.outcome for one in found(text, 308, server)] for server in ("0.5.7", "0.5.8", "0.6.10", "0.6.11")
    ]
    assert verdicts == [[], [Outcome.EVERY_CHAT_FAILS], [Outcome.EVERY_CHAT_FAILS], []]


def test_an_injected_parameter_needs_no_type():
    assert not found(with_parameter("city: list[str] = None, __user__: Optional[dict] = None"), 308, "0.6.5")


@pytest.mark.parametrize(
    ("metadata", "expected"), [("Field(max_length=9)", ["OWU310"]), ('Field(description="A city.")', [])]
)
def test_metadata_beside_a_param_line(metadata, expected):
    assert codes(with_parameter(f"city: Annotated[str, {metadata}]")) == expected

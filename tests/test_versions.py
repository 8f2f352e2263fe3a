"""Reading release numbers."""

import pytest

from owui_lint.server import versions


@pytest.mark.parametrize("text", ["0.9.0", "0.9", "v0.9.0", "V0.9", " v0.9.0 "])
def test_spellings_of_one_release(text):
    assert versions.parse(text) == (0, 9, 0)


@pytest.mark.parametrize("text", ["", "v", "9", "vv0.9.0", "v 0.9.0", ">=0.9.0", "0.9.0.1", "0.9.x"])
def test_what_is_no_release(text):
    assert versions.parse(text) is None

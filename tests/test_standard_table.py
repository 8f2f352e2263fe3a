"""The table of the standard library's names."""

from owui_lint.maintain import standard_table
from owui_lint.python.faults.standard_library import namespace


def test_the_table_has_a_row_for_each_path_of_its_command():
    rendered = [row.split("\t")[:2] for row in standard_table.render().splitlines()]
    assert all(namespace(path).is_module == (kind == "module") for path, kind in rendered)


def test_names_that_cannot_be_used_at_once_are_kept_apart():
    module, cls = standard_table.read("importlib"), standard_table.read("datetime.date")
    assert ("reload" in module.direct, "util" in module.indirect) == (True, True)
    assert ("today" in cls.direct, {"year", "strftime"} <= cls.indirect) == (True, True)

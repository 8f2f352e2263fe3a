"""OWU426 to OWU430."""

import asyncio

import pytest
from handing import hook, reported
from support import codes, fixed, load

from owui_lint.findings import Outcome

HELPERS = """
    async def _say(self, emit, text):
        await emit({"type": "status", "data": {"description": text}})
    def _fill(self, template, **values):
        return template.format(**values)
    def _template(self, city):
        return "In {city}"
"""


def piped(body):
    return hook(f"city = body['model']\n{body}", ", __event_emitter__", members=HELPERS)


def answer(text):
    return asyncio.run(load(text, "Pipe").pipe({"model": "Oslo"}, None))


@pytest.mark.parametrize(
    "body",
    [
        "return 'In {city}'",
        "return 'In ' + '{city.upper()!r}'",
        "return (f'In {city}, ' 'or {city}')",
        "text = 'In {city}'\nreturn text + '.'",
        "raise ValueError('Not in {city}')",
        "return self._template(city)",
        "text: str = 'In {city}'\nprint(text)",
        "raise self.Error(status_code=self.code, detail='Not in {city}')",
        "print('In {len(city)}')",
        "await self._say(__event_emitter__, text='In {city}')",
        "await __event_emitter__({'type': 'status', 'data': {'description': 'In {city}'}})",
        "try:\n    self.go()\nexcept OSError as error:\n    self.log.error('Failed: {str(error)}')",
    ],
)
def test_a_placeholder_that_is_shown(body):
    assert len(reported("OWU426", piped(body))) == 1


@pytest.mark.parametrize(
    "body",
    [
        "return 'In {town}'",
        "return 'In {city} or {town}'",
        "return 'In {city}'.format(city=city)",
        "return f'Write {{city}} for {city}'",
        "return 'Write {{city}} or ${city}'",
        "return self._fill('In {city}', city=city)",
        "return self._template(city).format(city=city)",
        "text = 'In {city}'\nprint(text)\nreturn text.replace('{city}', city)",
        "return self.library.from_template('In {city}')",
        "self.log.info('In {city}', city=city)",
        "raise self.Error('code', 'In {city}', {'city': city})",
        "print('In {late}')\nlate = 1",
        "try:\n    self.go()\nexcept OSError as error:\n    pass\nreturn '{error}'",
        "if False:\n    return 'In {city}'",
    ],
)
def test_a_template_or_other_braces(body):
    assert not reported("OWU426", piped(body))


def test_the_prefix_is_added_on_request():
    text = piped("return 'In {city}'")
    assert answer(fixed(text)) == "In {city}"
    assert answer(fixed(text, unsafe=True)) == "In Oslo"


@pytest.mark.parametrize("written", ["'{city}: {1, 2}'", "('In ' '{city}')", "f'{city} ' '{city}'"])
def test_no_prefix_where_it_would_do_more_or_less(written):
    text = piped(f"return {written}")
    assert reported("OWU426", text)
    assert fixed(text, unsafe=True) == text


def with_valve(default, body):
    members = f"""
        class Valves(BaseModel):
            text: str = Field(default={default!r})
        def __init__(self):
            self.valves = self.Valves()
    """
    return "from pydantic import BaseModel, Field\n" + hook(body, members=members)


def test_text_that_is_not_json_stops_the_save():
    text = "RAW = '{\"seed\": {{SEED}}}'\n" + hook("pass") + "DATA = json.loads(RAW)\n"
    (finding,) = reported("OWU427", text)
    assert Outcome.SAVE_FAILS.value in finding.message


@pytest.mark.parametrize(("default", "count"), [("{'a': 1}", 1), ('{"a": 1}', 0), ("", 0), ("auto", 0)])
def test_a_default_that_is_not_json(default, count):
    assert len(reported("OWU427", with_valve(default, "json.loads(self.valves.text)"))) == count


@pytest.mark.parametrize(
    "body",
    [
        "json.loads(body['model'] or '')",
        "json.loads('\"a\\tb\"', strict=False)",
        "try:\n    json.loads('')\nexcept Exception:\n    pass",
        f"json.loads('{'[' * 100_000}')",
    ],
    ids=range(4),
)
def test_json_that_may_be_read_or_is_expected_to_fail(body):
    assert not reported("OWU427", hook(body))


@pytest.mark.parametrize(
    ("template", "arguments"),
    [
        ('{"score": 1} {topic}', "topic=1"),
        ("{topic} {tone}", "topic=1"),
        ("{} {}", "1"),
        ("{1}", "1"),
        ("{topic} }", "topic=1"),
        ("{{}} {topic.real:>4} {0[0]}", "'a', topic=1, spare=2"),
        ("{topic}", "**{'topic': 1}"),
    ],
)
def test_a_template_is_reported_exactly_if_python_refuses_it(template, arguments):
    call = f"{template!r}.format({arguments})"
    try:
        eval(call)
        errors = []
    except (KeyError, IndexError, ValueError) as error:
        errors = [type(error).__name__]
    for text in (hook(call), with_valve(template, f"self.valves.text.format({arguments})")):
        messages = [finding.message for finding in reported("OWU428", text)]
        assert len(messages) == len(errors)
        assert all(error in message for error, message in zip(errors, messages, strict=True))


@pytest.mark.parametrize(
    "body",
    [
        "self.done = False,\nif self.done:\n    return 'Done'",
        "name = city.upper(),\nreturn f'In {name}'",
        "name = city,\nprint(name == 'Oslo')",
    ],
)
def test_a_tuple_that_is_taken_for_its_element(body):
    assert len(reported("OWU429", piped(body))) == 1


@pytest.mark.parametrize(
    "body",
    [
        "names = (city,)\nprint(f'{names}')",
        "names = city,\nprint(f'{names}', city in names)",
        "names = city,\nif names:\n    print(names[0])",
        "names = 'a',\nif names:\n    city.startswith(names)",
        "names = city,\nself.database.execute('?', names)",
    ],
)
def test_a_tuple_that_is_meant(body):
    assert not reported("OWU429", piped(body))


def test_a_use_that_raises_is_reported_once():
    assert codes(piped("name = city,\nif name:\n    return name.upper()")) == ["OWU420"]


def test_the_comma_is_removed_on_request():
    text = piped("name = city ,  # where\nreturn f'In {name}'")
    assert answer(fixed(text)) == "In ('Oslo',)"
    assert answer(fixed(text, unsafe=True)) == "In Oslo"


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        ("re.compile(f'{city}[a-z]{2,30}-[0-9]{4}')", "{{2,30}}"),
        ("pattern = '^' + f'{city}a{3,}'\nre.sub(pattern, '', city)", "{{3,}}"),
        ("re.compile(f'{city}[a-z]{{2,30}}')", None),
        ("re.compile(f'{city}{7:03}')", None),
        ("re.sub('a', f'{1}', city)", None),
        ("re.compile('a').search(f'{city}{1}')", None),
    ],
)
def test_a_count_that_an_f_string_fills_in(body, remedy):
    found = reported("OWU430", piped(body))
    assert [remedy in finding.message for finding in found] == ([True] if remedy else [])

"""Extensions of any size for the benchmark, in the shapes on which an analysis tends to be quadratic."""

TOOL = """
    def ask{0}(self, city: str, __user__, __event_emitter__):
        '''Ask.

        Args:
            city: A city.
        '''
        __event_emitter__({{"type": "status", "data": {{"message": city}}}})
        return requests.get(city).text
"""
LINK = """
    def step{0}(self) -> str:
        '''Take a step.'''
        return {1}
"""
PIPE = """\
import asyncio
from open_webui.models.users import Users
class Pipe:
    async def pipe(self, body: dict, __user__: dict):
"""


def tools(count: int) -> str:
    """Many methods, each with several findings."""
    return "import requests\nclass Tools:" + "".join(map(TOOL.format, range(count)))


def chain_of_tools(count: int) -> str:
    """Each tool calls the next and the last one blocks, so each fix needs all those above it."""
    results = [*(f"self.step{number}()" for number in range(1, count)), "requests.get('u').text"]
    return "import requests\nclass Tools:" + "".join(map(LINK.format, range(count), results))


def request_attributes(count: int) -> str:
    """One method keeps many pieces of a request on `self`, and reads them after it has waited."""
    stores = [f"self.piece{number} = __user__['id']" for number in range(count)]
    reads = [f"print(self.piece{number})" for number in range(count)]
    return _pipe([*stores, "await asyncio.sleep(1)", *reads, "return 'done'"])


def reassignments(count: int) -> str:
    """One variable is assigned and read many times, in and out of branches."""
    lines = ["user = await Users.get_user_by_id(__user__['id'])", "print(user.name)"]
    lines += ["if body.get('stream'):", "    user = __user__ or {}", "    print(user['name'])"]
    return _pipe([*lines * (count // 2), "return 'done'"])


def _pipe(lines: list[str]) -> str:
    return PIPE + "".join(f"        {line}\n" for line in lines)

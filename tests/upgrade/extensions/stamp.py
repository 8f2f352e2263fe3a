from open_webui.utils.middleware import deep_merge
from pydantic import BaseModel


class Filter:
    class Valves(BaseModel):
        stamp: str = "unset"

    def __init__(self):
        self.valves = self.Valves()

    async def inlet(self, body: dict) -> dict:
        return deep_merge(body, {"stop": [self.valves.stamp]})

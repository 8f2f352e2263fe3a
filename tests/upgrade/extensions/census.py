from open_webui.models.users import Users
from pydantic import BaseModel


class Pipe:
    class Valves(BaseModel):
        label: str = "unset"

    def __init__(self):
        self.valves = self.Valves()

    async def pipe(self, body: dict, __request__=None) -> str:
        role = __request__.app.state.config.DEFAULT_USER_ROLE
        return f"{self.valves.label}: {Users.get_num_users()}, then {role}"

"""
title: Greeter
required_open_webui_version: 0.8.0
"""

from open_webui.models.users import Users
from pydantic import BaseModel


class Tools:
    class Valves(BaseModel):
        greeting: str = "unset"

    class UserValves(BaseModel):
        mark: str = "unset"

    def __init__(self):
        self.valves = self.Valves()

    def greet(self, __user__: dict) -> str:
        """Greet the user."""
        return f"{self.valves.greeting} {self._name(__user__['id'])}{__user__['valves'].mark}"

    def _name(self, user_id):
        user = Users.get_user_by_id(user_id)
        return user.name if user else "stranger"

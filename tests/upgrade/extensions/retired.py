from open_webui.models.users import Users


class Filter:
    async def inlet(self, body: dict) -> dict:
        raise RuntimeError(f"closed to all {Users.get_num_users()} users")

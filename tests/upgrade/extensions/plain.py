class Filter:
    async def inlet(self, body: dict) -> dict:
        return body

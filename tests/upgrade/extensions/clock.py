class Tools:
    async def now(self, zone: str) -> str:
        """Tell the time.

        :param zone: An IANA time zone,
            such as Europe/Oslo.
        """
        return f"noon in {zone}"

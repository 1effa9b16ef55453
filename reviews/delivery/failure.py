class NotSent(Exception):
    """An attempt failed. A `passing` failure is tried again; `retry_after` pauses the whole destination."""

    def __init__(self, reason: str, *, passing: bool = False, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.passing = passing or retry_after > 0
        self.retry_after = retry_after

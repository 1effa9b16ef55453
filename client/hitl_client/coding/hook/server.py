"""The hook's way to the API, and its memory of an outage.

All hooks count an outage from the first failure that any of them saw. So calls wait for the server only once,
and after that each spends one short try on seeing whether it is back.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import time

from . import quick
from .failures import Away, Failure, Refused
from .notes import Notes, checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents.base import Json
    from .retrying import RetryingClient

LARGEST_BODY = 8 * 2**20
PROBE_SECONDS = 1.0
SHORTEST_TRY, LONGEST_TRY = 3.0, 15.0
SECONDS_FOR_A_MEGABYTE = 5.0
PAUSE = 0.5


class CredentialsError(Exception):
    pass


class Server:
    def __init__(self, options: argparse.Namespace, until: float = math.inf) -> None:
        """`until` is when the hook must stop waiting, by `time.monotonic`."""
        saved = _read_credentials(options.credentials) if options.credentials else None
        url: str = saved["url"] if saved else os.environ.get("HITL_URL", "")
        self.url = url.strip().rstrip("/").removesuffix("/api/v1")
        self._token: str = saved["token"] if saved else os.environ.get("HITL_TOKEN", "")
        self.name = f"server-{checksum(self.url + self._token)}"
        self.notes = Notes(self.name)
        self._until = until
        self._retrying: RetryingClient | None = None
        self._failed_probe: tuple[float, Away] | None = None

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._until - time.monotonic())

    @property
    def request_timeout(self) -> int:
        """So that the reviewer sees the true deadline, and a request ends even if nobody withdraws it."""
        return max(1, int(self.seconds_left) - 3)

    @property
    def retrying(self) -> RetryingClient:
        if self._retrying is None:
            from .retrying import RetryingClient

            self._retrying = RetryingClient(self.url, self._token, self._until)
        return self._retrying

    @property
    def away_since(self) -> float | None:
        return self.notes.get("away").get("since")

    def send(
        self, path: str, body: Json | None = None, retry_for: float = 0, *, waits_if_away: bool = True
    ) -> Json:
        """GET, or POST with a body. Raises a Failure."""
        content, began, was_sent = _encoded(body), time.time(), False
        away_for = max(0.0, began - (self.away_since or began))
        give_up = time.monotonic() + min(retry_for - away_for, self.seconds_left)
        while True:
            left = max(0.0, give_up - time.monotonic())
            try:
                if self.away_since:
                    self.probe(min(max(left, PROBE_SECONDS), LONGEST_TRY))
                seconds = min(max(left, SHORTEST_TRY), LONGEST_TRY)
                seconds += len(content or b"") / 2**20 * SECONDS_FOR_A_MEGABYTE
                return self._try(path, content, seconds, retry_for=left)
            except Away as failure:
                was_sent = was_sent or failure.was_sent
                # A server that fails on this one call, or says to slow down, is not away.
                is_away = not (failure.was_sent and self.is_back(PROBE_SECONDS))
                if is_away and not self.away_since:
                    self.notes.put("away", {"since": began})
                if time.monotonic() >= give_up or (is_away and not waits_if_away):
                    raise self._explained(failure, is_away, was_sent) from failure
                time.sleep(min(PAUSE, max(0.0, give_up - time.monotonic())))

    def probe(self, seconds: float) -> None:
        """Raises Away unless the server answers."""
        if self._failed_probe and time.monotonic() - self._failed_probe[0] < PAUSE / 2:
            raise self._failed_probe[1]
        try:
            self._try("whoami", None, seconds, retry_for=0)
        except Away as failure:
            self._failed_probe = time.monotonic(), Away(str(failure))
            raise self._failed_probe[1] from failure
        except Refused:
            pass
        self.notes.remove("away")

    def is_back(self, seconds: float) -> bool:
        try:
            self.probe(seconds)
        except Failure:
            return False
        return True

    def start_afresh(self) -> None:
        """In a new process, which must not share connections with the one that it came from."""
        self._retrying, self._failed_probe, self._until = None, None, math.inf

    def _try(self, path: str, content: bytes | None, seconds: float, retry_for: float) -> Json:
        answer = quick.exchange(self.url, self._token, path, content, seconds)
        return self.retrying.exchange(path, content, seconds, retry_for) if answer is None else answer

    def _explained(self, cause: Away, is_away: bool, was_sent: bool) -> Failure:
        address = re.sub(r"//[^/]*@", "//", self.url)
        if is_away:
            return Away(f"Needs You could not be reached at {address}: {cause}.", was_sent=was_sent)
        return Failure(f"Needs You, at {address}, did not take it: {cause}.", was_sent=was_sent)


def _encoded(body: Json | None) -> bytes | None:
    if body is None:
        return None
    # Half of a surrogate pair becomes its JSON escape.
    content = json.dumps(body, allow_nan=False, ensure_ascii=False).encode(errors="backslashreplace")
    if len(content) > LARGEST_BODY:
        raise Refused("It is larger than the 8 MiB that Needs You takes.", "too_large")
    return content


def _read_credentials(path: str) -> dict[str, str]:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            saved = json.load(file)
        if saved["url"] and saved["token"]:
            return {"url": saved["url"], "token": saved["token"]}
    except (OSError, ValueError, LookupError, TypeError):
        pass
    raise CredentialsError(f"{path} is missing or damaged. The user must run `hitl-agent connect` again.")

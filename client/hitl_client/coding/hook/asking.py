"""One tool call's dealings with the server: its posts, the wait for a person, and the claim."""

from __future__ import annotations

import os

from ...machine.review import Review
from .failures import Failure, Refused
from .open_requests import ABANDON, OpenRequests
from .process import stop_when_nobody_listens
from .run import Run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..agents.base import Json

# For this long, a post that got no answer may yet be stored.
STRAGGLING_SECONDS = 30


class Asking:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._claim = os.urandom(16).hex()
        self._keys: list[str] = []  # of the posts that may have left a request open, or approved
        self._is_answer_due = False
        self._heard: dict[tuple[str, str], int] = {}
        self.has_request = False

    def approval(self, body: Json, *, waits_if_away: bool) -> Json:
        """The call's request once it is closed. If `proceed` is true, its approval is spent."""

        def settled(post: Json) -> Json:
            with OpenRequests(self._run).waiting_for([post["key"]]):
                answer = self._post("requests", post, [post["key"]], waits_if_away)
                if "questions" in answer:
                    self._keys.remove(post["key"])
                    return answer
                [request] = self._closed([answer])
            if request.get("proceed") is not True:
                self._keys.clear()
            return request

        body = {**body, "claim": self._claim}
        if "workspace" in body:
            request = Review(body["workspace"], self._run.session).follow(body, settled)
        else:
            request = settled(body)
        must_claim = request.get("proceed") is True and not request.get("claimed_by_post")
        return self._spend(request) if must_claim else request

    def answers(self, questions: list[Json]) -> list[Json]:
        keys = [each["key"] for each in questions]
        with OpenRequests(self._run).waiting_for(keys):
            posted = self._post("requests/batch", {"requests": questions}, keys, waits_if_away=False)
            closed = self._closed(posted["requests"])
        self._keys.clear()
        return closed

    def abandon(self, cause: str) -> None:
        """The call does not go ahead on what was asked. Nothing may stay open, or seem to have run."""
        if not self._keys:
            return
        body = {"session": self._run.session, "keys": self._keys, "claim": self._claim}
        self._run.outbox.add(
            ABANDON,
            {**body, "detail": f"Not run: {cause}.", "messages_heard": sum(self._heard.values())},
            repeat_for=STRAGGLING_SECONDS if self._is_answer_due else 0,
        )

    def _post(self, path: str, body: Json, keys: list[str], waits_if_away: bool) -> Json:
        run, earlier = self._run, self._keys
        self._keys, self._is_answer_due = [*earlier, *keys], True
        try:
            answer = run.server.send(path, body, run.options.retry_for, waits_if_away=waits_if_away)
        except Failure as failure:
            if not failure.was_sent:
                self._keys, self._is_answer_due = earlier, False
            raise
        self._is_answer_due = False
        return answer

    def _closed(self, posted: list[Json]) -> list[Json]:
        self.has_request = True
        for request in posted:
            self._hear("post", request)
        return [self._waited(each) if each["status"] == "pending" else each for each in posted]

    def _waited(self, request: Json) -> Json:
        stop_when_nobody_listens()
        return self._hear("wait", self._run.server.retrying.wait(request))

    def _spend(self, request: Json) -> Json:
        run = self._run
        try:
            path = f"requests/{request['id']}/claim"
            return self._hear("claim", run.server.send(path, {"claim": self._claim}, run.options.retry_for))
        except Refused as error:
            from ..._routes import refused_claim  # slow, but the whole client has read the error already

            if not (refusal := refused_claim(error.code, error.detail, was_approved=True)):
                raise
            return {**request, **refusal}

    def _hear(self, step: str, request: Json) -> Json:
        """A step that is repeated, as the post is on looking again, repeats its messages."""
        messages, known = request.get("messages") or [], self._heard.get((step, request["id"]), 0)
        self._run.messages.keep(messages[known:])
        self._heard[step, request["id"]] = max(known, len(messages))
        return request

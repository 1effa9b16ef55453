"""Getting a call approved with the facts of this machine, and ready to run.

post > questions > look > post > (wait > look again > post) > save > claim

A post that has a `claim` and goes through by itself is claimed already. Its copy is saved all the same.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Generator, Iterator, Mapping

from .journal import Journal
from .project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .looking import Looker

    Json = dict[str, Any]
    # It yields posts, is sent each one's request once that is decided, and returns the last.
    Steps = Generator[Json, Json, Json]

_MOST_ROUNDS = 8  # A task names a script, which deletes a folder: each is a round of questions.
_MOST_TIMES_ASKED = 5
_MOST_WORDS = 200
_WORD = re.compile(r"[\w./~@+-]{1,500}")
_NAMES_A_PATH = re.compile(r"(?i)path|file|dir|cwd|source|destination")
_NAMES_A_COMMAND = re.compile(r"(?i)command|cmd|argv")


class Review:
    def __init__(self, workspace: Mapping[str, Any], run: str | None) -> None:
        self._project, self.journal = Project(workspace), Journal(run)
        self._rebuilt: Json = {}

    def steps(self, body: Json) -> Steps:
        request = yield from self._with_facts(body)
        key, no_copy, has_waited = body["key"], "", _has_waited(request)
        for times in range(2, _MOST_TIMES_ASKED + 2):
            if request.get("proceed") is not True:
                return request
            is_spent = request.get("claimed") and not request.get("claimed_by_post")
            if not has_waited and (is_spent or not (no_copy := self._prepare(request, key, no_copy))):
                return request
            again = {**body, "args": request["args"], "looks_again": request["id"], "key": f"{key}:{times}"}
            request = yield from self._with_facts(again, no_copy)
            has_waited = request["id"] != again["looks_again"]
        return {**request, "proceed": False, "message": "It was not run: what is at stake kept changing."}

    def follow(self, body: Json, settled: Callable[[Json], Json]) -> Json:
        """Take the steps, for a caller that can block. `settled` posts, and returns the last answer."""
        steps = self.steps(body)
        post = next(steps)
        while True:
            answer = settled(post)
            try:
                post = steps.send(answer)
            except StopIteration as last:
                return dict(last.value)

    def _with_facts(self, body: Json, no_copy: str = "") -> Steps:
        links = dict(self._links(body.get("args")))
        facts: Json = {"links": links, "answers": {}, "no_copy": no_copy}
        looker = None
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            answer = yield {**body, "facts": {**facts, "final": not rounds_left}}
            self._rebuilt = answer.get("rebuilt") or self._rebuilt
            if "questions" not in answer:
                break
            looker = looker or self._looker(body.get("args"))
            facts["answers"] = {**facts["answers"], **looker.answer(answer["questions"])}
        return answer

    def _looker(self, args: object) -> Looker:
        from .looking import Looker

        return Looker(self._project, self.journal, self._rebuilt, args)

    def _links(self, args: object) -> Iterator[tuple[str, Json | None]]:
        """Said unasked of the call's own words, which spares most calls a round of questions."""
        words: list[str] = []
        for name, value in args.items() if isinstance(args, dict) else ():
            values = value if isinstance(value, list) else [value]
            for text in (each for each in values if isinstance(each, str)):
                if _NAMES_A_COMMAND.search(name):
                    words += _WORD.findall(text[:4000])
                elif _NAMES_A_PATH.search(name) and len(text) < 1000 and text.isprintable():
                    words.append(text)
        for word in list(dict.fromkeys(words))[:_MOST_WORDS]:
            path = os.path.join(self._project.cwd, os.path.expanduser(word))
            link = self._project.link(path)
            yield word, None if link["leads_to"] == os.path.normpath(path) else link

    def _prepare(self, request: Json, call: str, known_problem: str) -> str:
        """Save what the call would take. Returns why that failed, unless the person who said yes knew."""
        new, old, moved = list[str](), list[str](), list[str]()
        if parts := request.get("save"):
            from .saving import save

            looker = self._looker(request["args"])
            problem = save(request, parts, looker, call)
            was_said = any(each["text"].startswith("No copy") for each in request.get("at_stake") or ())
            if problem and not (was_said and request.get("decided_by")) and problem != known_problem:
                return problem
            new, old, moved = looker.written(parts)
        if (request.get("inspection") or {}).get("risk") != "safe":
            self.journal.begin(call, new, old, moved)
        return ""


def _has_waited(request: Json) -> bool:
    return bool(request.get("decided_by")) or request.get("decided_at") != request.get("created_at")

"""The API's routes, one flow each. `Client` says what each is for."""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from urllib.parse import quote

from ._exchange import Call, Deadline, Flow, exchange, log, not_the_api, post
from ._heard import Heard
from ._history import within_limit
from .errors import ApiError, HitlError, NotApproved
from .options import WorkspaceLike, workspace_json
from .result import Result

T = TypeVar("T")

BEST_EFFORT_SECONDS = 3.0

_UNSPENDABLE = {
    "already_claimed": "This action was approved, but an earlier run has already used that approval, "
    "so it was not run again. Check whether it took effect before you ask again.",
    "approval_lapsed": "This action was approved too long ago, so it was not run. "
    "Ask again if it is still needed.",
    "not_approved": "This action is not approved, so it was not run.",
}


@dataclass(frozen=True)
class Defaults:
    session: str | None
    retry_for: float
    workspace: WorkspaceLike | None = None


def read_result(data: Mapping[str, Any]) -> Result:
    try:
        return Result.from_json(data)
    except (AttributeError, TypeError, ValueError) as error:
        raise not_the_api(200) from error


def path_of(request: Result | str, route: str = "") -> str:
    request_id = request.id if isinstance(request, Result) else request
    return f"requests/{quote(str(request_id), safe='')}{route}"


def without_none(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def body_of(defaults: Defaults, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A post's body. There is always a key, so that a post whose answer was lost can be repeated."""
    body = {"key": uuid.uuid4().hex, "session": defaults.session, **without_none(fields)}
    body["workspace"] = workspace_json(body.get("workspace", defaults.workspace if "tool" in body else None))
    if "history" in body:
        body["history"] = within_limit(body["history"])
    return without_none(body)


def _with_retries(defaults: Defaults, call: Call) -> Flow[dict[str, Any]]:
    return exchange(call, Deadline.after(None), defaults.retry_for)


def whoami(defaults: Defaults, /) -> Flow[dict[str, Any]]:
    return (yield from _with_retries(defaults, Call("GET", "whoami")))


def artifacts(
    defaults: Defaults, /, type: str | None = None, *, site: str | None = None, within: float | None = None
) -> Flow[list[dict[str, Any]]]:
    deadline, cursor, found = Deadline.after(within), None, []
    while True:
        params = without_none({"type": type, "site": site, "cursor": cursor})
        page = yield from exchange(Call("GET", "artifacts", params), deadline, defaults.retry_for)
        found += page["items"]
        if not (cursor := page["next"]):
            return found


def submit(defaults: Defaults, /, **fields: Any) -> Flow[Result]:
    data = yield from _with_retries(defaults, post("requests", body_of(defaults, fields)))
    return Heard().gather("post", read_result(data))


def submit_batch(defaults: Defaults, /, requests: Sequence[Mapping[str, Any]]) -> Flow[list[Result]]:
    if not requests:
        return []
    bodies = [body_of(defaults, fields) for fields in requests]
    data = yield from _with_retries(defaults, post("requests/batch", {"requests": bodies}))
    return [read_result(each) for each in data["requests"]]


def get(defaults: Defaults, /, request: Result | str) -> Flow[Result]:
    return read_result((yield from _with_retries(defaults, Call("GET", path_of(request)))))


def find(defaults: Defaults, /, key: str, *, session: str | None = None) -> Flow[Result | None]:
    return (yield from look_up(key, session or defaults.session, Deadline.after(None), defaults.retry_for))


def look_up(
    key: str, session: str | None, deadline: Deadline, retry_for: float, *, shielded: bool = False
) -> Flow[Result | None]:
    cursor = None
    while True:
        params = without_none({"key": key, "session": session, "cursor": cursor})
        page = yield from exchange(Call("GET", "requests", params, shielded=shielded), deadline, retry_for)
        # With no session the server lists this key's requests in every session.
        for result in map(read_result, page["items"]):
            if session or not result.session:
                return result
        if not (cursor := page["next"]):
            return None


def withdraw(defaults: Defaults, /, request: Result | str) -> Flow[Result]:
    return (yield from take_back(request, Deadline.after(None), defaults.retry_for))


def take_back(
    request: Result | str, deadline: Deadline, retry_for: float | None, *, shielded: bool = False
) -> Flow[Result]:
    try:
        call = Call("POST", path_of(request, "/withdraw"), content=b"{}", shielded=shielded)
        return read_result((yield from exchange(call, deadline, retry_for)))
    except ApiError as error:
        if error.code != "already_decided":
            raise
    call = Call("GET", path_of(request), shielded=shielded)
    return read_result((yield from exchange(call, deadline, retry_for)))


def claim(defaults: Defaults, /, request: Result | str) -> Flow[Result]:
    return (yield from spend(defaults, request, Deadline.after(None), Heard.before(request)))


def spend(defaults: Defaults, request: Result | str, deadline: Deadline, heard: Heard) -> Flow[Result]:
    known = request if isinstance(request, Result) else None
    # Retries repeat this text and so succeed. A replayed run draws another, and so is refused.
    text = (known._claim if known is not None else None) or uuid.uuid4().hex
    try:
        data = yield from exchange(
            post(path_of(request, "/claim"), {"claim": text}), deadline, defaults.retry_for
        )
    except ApiError as error:
        if not (refusal := refused_claim(error.code, error.detail, was_approved=bool(known))):
            raise
        if known is not None:
            known = replace(known, **refusal, claimed=error.code == "already_claimed")
        raise NotApproved(refusal["message"], error.code, known) from error
    return replace(heard.gather("claim", read_result(data)), _claim=text)


def refused_claim(code: str, detail: str, *, was_approved: bool) -> dict[str, Any] | None:
    """How the request's fields now stand. None if the error is not about the approval."""
    if code not in _UNSPENDABLE:
        return None
    # Only a stop takes an approval back, and the server's words say so.
    is_stopped = was_approved and code == "not_approved"
    message = detail if is_stopped else _UNSPENDABLE[code]
    return {"proceed": False, "message": message, "run_stopped": is_stopped}


def report(
    defaults: Defaults,
    /,
    request: Result | str,
    ok: bool,
    detail: str | None = None,
    *,
    selector: str | None = None,
) -> Flow[bool]:
    detail = detail[:1000].encode(errors="replace").decode() if detail else None
    outcome = without_none({"ok": ok, "detail": detail, "selector": selector})
    call = replace(post(path_of(request, "/outcome"), outcome), shielded=True)
    try:
        yield from exchange(call, Deadline.after(BEST_EFFORT_SECONDS), defaults.retry_for)
    except HitlError as error:
        log.warning("The outcome was not recorded. %s", error)
        return False
    return True


def flag(defaults: Defaults, /, *, strict: bool, **fields: str | None) -> Flow[Result | None]:
    return _best_effort(_signal(defaults, "flags", fields), "The flag was not raised.", strict)


def notify(defaults: Defaults, /, *, strict: bool, **fields: str | None) -> Flow[Result | None]:
    return _best_effort(_signal(defaults, "notices", fields), "The notice was not posted.", strict)


def clear(kind: str, target: str, *, strict: bool) -> Flow[bool | None]:
    clearing = _post_once("flags/clear", {"kind": kind, "target": target})
    answer = yield from _best_effort(clearing, "The flag was not cleared.", strict)
    return None if answer is None else answer.get("cleared") is True


def _signal(defaults: Defaults, path: str, fields: Mapping[str, str | None]) -> Flow[Result]:
    body = without_none({**fields, "session": fields["session"] or defaults.session})
    return read_result((yield from _post_once(path, body)))


def _post_once(path: str, body: Mapping[str, Any]) -> Flow[dict[str, Any]]:
    return (yield from exchange(post(path, body), Deadline.after(BEST_EFFORT_SECONDS), retry_for=0))


def _best_effort(flow: Flow[T], warning: str, strict: bool) -> Flow[T | None]:
    try:
        return (yield from flow)
    except (HitlError, TypeError, ValueError) as error:
        if strict:
            raise
        log.warning("%s %s", warning, error)
        return None

"""Flows that wait for a person: until the decision, the deadline or a cancellation."""

from __future__ import annotations

import base64
import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._exchange import TRY_SECONDS, Call, Deadline, Flow, Sleep, exchange, log, post
from ._heard import Heard
from ._routes import Defaults, body_of, look_up, path_of, read_result, spend, take_back, without_none
from .errors import ApiError, HitlError, NotApproved, Unreachable
from .options import ActionOptions, Options
from .result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .machine.review import Review, Steps

POLL_SECONDS = 25
# What a call that cannot be left out (the post, the withdrawal, the claim) gets when the time is up.
GRACE_SECONDS = 2.0
# The server expires a request within two seconds of its time; we would rather hear that than withdraw it.
EXPIRY_LAG_SECONDS = 3.0


def review(
    defaults: Defaults, /, tool: str, args: Mapping[str, Any] | str | None, **options: Any
) -> Flow[Result]:
    try:
        return (yield from authorise(defaults, tool, args, **options))
    except NotApproved as refusal:
        if refusal.result is None:
            raise
        return refusal.result


def require(
    defaults: Defaults, /, tool: str, args: Mapping[str, Any] | str | None, **options: Any
) -> Flow[Result]:
    return refusing(tool, authorise(defaults, tool, args, **options))


def refusing(tool: str, asking: Flow[Result], *, but: type[HitlError] = NotApproved) -> Flow[Result]:
    """Turn what goes wrong while asking into NotApproved, with words for a model."""
    try:
        return (yield from asking)
    except but:
        raise
    except (Unreachable, ApiError) as error:
        if isinstance(error, ApiError):
            log.warning("Needs You refused the request for `%s`: %s", tool, error)
            cause, reason = f"asking for it failed: {error}", error.code
        else:
            cause, reason = f"{error}. You may try again later.", "unreachable"
        refusal = NotApproved(f"`{tool}` was not run: it needs approval, and {cause}", reason)
        refusal.messages = error.messages
        raise refusal from error
    except (TypeError, ValueError) as error:
        raise unusable_args(tool, error) from error


def unusable_args(tool: str, cause: object, result: Result | None = None) -> NotApproved:
    message = f"`{tool}` was not run: its arguments cannot be used: {cause}"
    return NotApproved(message, "unusable_args", result)


def ask(
    defaults: Defaults,
    /,
    question: str,
    options: Sequence[str] | None = None,
    *,
    multiple: bool | None = None,
    allow_other: bool | None = None,
    answer_schema: Mapping[str, Any] | None = None,
    max_wait: float | None = None,
    withdraw: bool = True,
    heard: Heard | None = None,
    **more: Unpack[Options],
) -> Flow[Result]:
    fields = {"question": question, "options": options, "multiple": multiple, "answer_schema": answer_schema}
    # Without options, any text is an answer already.
    fields["allow_other"] = allow_other if options and allow_other else None
    return (yield from _settle(defaults, {**fields, **more}, Deadline.after(max_wait), withdraw, heard=heard))


def handoff(
    defaults: Defaults,
    /,
    blocker: str,
    instructions: str,
    *,
    url: str | None = None,
    live_url: str | None = None,
    screenshot: bytes | None = None,
    ui_ref: Mapping[str, str] | None = None,
    max_wait: float | None = None,
    withdraw: bool = True,
    round: int | None = None,
    note: str | None = None,
    heard: Heard | None = None,
    **options: Unpack[Options],
) -> Flow[Result]:
    image = base64.b64encode(screenshot).decode() if screenshot else None
    what = {
        "blocker": blocker,
        "instructions": instructions,
        "url": url,
        "live_url": live_url,
        "screenshot": image,
        "ui_ref": ui_ref,
        "round": round,
        "note": note,
    }
    fields = {"handoff": without_none(what), **options}
    return (yield from _settle(defaults, fields, Deadline.after(max_wait), withdraw, heard=heard))


def wait(
    defaults: Defaults, /, request: Result | str, *, max_wait: float | None = None, withdraw: bool = True
) -> Flow[Result]:
    return (yield from wait_all(defaults, [request], max_wait=max_wait, withdraw=withdraw))[0]


def wait_all(
    defaults: Defaults,
    /,
    requests: Sequence[Result | str],
    *,
    max_wait: float | None = None,
    withdraw: bool = True,
) -> Flow[list[Result]]:
    deadline, results = Deadline.after(max_wait), list[Result]()
    try:
        for request in requests:
            results.append(
                (yield from wait_for(defaults, request, deadline, withdraw, Heard.before(request)))
            )
    except HitlError as error:
        error.messages = [each for result in results for each in result.messages] + list(error.messages)
        raise
    except GeneratorExit:
        raise
    except BaseException:
        if withdraw:
            yield from _abandon(requests[len(results) + 1 :])
        raise
    return results


def authorise(
    defaults: Defaults,
    /,
    tool: str,
    args: Mapping[str, Any] | str | None,
    *,
    max_wait: float | None = None,
    withdraw: bool = True,
    ask_again: bool = False,
    review: Review | None = None,
    heard: Heard | None = None,
    **options: Unpack[ActionOptions],
) -> Flow[Result]:
    """A claimed approval, or NotApproved.

    With `ask_again`, a key whose request an earlier process withdrew leads to a new request.
    With a `review`, the call runs on this machine, which the server may then ask about.
    A caller that brings its own `heard` has the messages even if the call is cancelled.
    """
    deadline, heard = Deadline.after(max_wait), heard or Heard()
    # Models give their arguments as JSON text, which the server reads as it is.
    sent = args if isinstance(args, str) else dict(args or {})
    fields = {"tool": tool, "args": sent, **options}
    with heard.kept_on_errors():
        if review:
            steps = review.steps(body_of(defaults, fields))
            result = yield from _follow(defaults, steps, deadline, withdraw, heard)
        else:
            result = yield from _settle(defaults, fields, deadline, withdraw, ask_again, heard)
        if not result:
            raise NotApproved(result.message, result.status, result)
        return (yield from spend(defaults, result, deadline.at_least(GRACE_SECONDS), heard))


def _settle(
    defaults: Defaults,
    fields: Mapping[str, Any],
    deadline: Deadline,
    withdraw: bool,
    ask_again: bool = False,
    heard: Heard | None = None,
) -> Flow[Result]:
    body, heard = body_of(defaults, fields), heard or Heard()
    result = heard.gather("post", read_result((yield from _send(body, defaults, deadline, withdraw))))
    while ask_again and result.status == "withdrawn":
        # Every later process follows the same keys to the same request, so the action still runs once.
        again = {**body, "key": f"after-{result.id}"}
        result = heard.gather("post", read_result((yield from _send(again, defaults, deadline, withdraw))))
    return (yield from wait_for(defaults, result, deadline, withdraw, heard))


def _follow(
    defaults: Defaults, steps: Steps, deadline: Deadline, withdraw: bool, heard: Heard
) -> Flow[Result]:
    body = next(steps)
    while True:
        answer = yield from _send(body, defaults, deadline, withdraw)
        if "questions" not in answer and (result := heard.gather("post", read_result(answer))).pending:
            answer = (yield from wait_for(defaults, result, deadline, withdraw, heard)).as_json()
        try:
            body = steps.send(answer)
        except StopIteration as last:
            return heard.onto(read_result(last.value))


def _send(
    body: Mapping[str, Any], defaults: Defaults, deadline: Deadline, withdraw: bool
) -> Flow[dict[str, Any]]:
    call = post("requests", body)
    timeout = body.get("timeout")
    posting = deadline.at_most(timeout if isinstance(timeout, int | float) else None)
    try:
        return (yield from _in_time(defaults, call, posting))
    except (ApiError, GeneratorExit):
        raise
    except BaseException:
        if withdraw:
            yield from abandon_post(body)
        raise


def _in_time(defaults: Defaults, call: Call, deadline: Deadline) -> Flow[dict[str, Any]]:
    """Retries stop at the deadline, but one try is made however short it is."""
    return exchange(call, deadline.at_least(GRACE_SECONDS), min(defaults.retry_for, deadline.seconds_left))


def wait_for(
    defaults: Defaults, request: Result | str, deadline: Deadline, withdraw: bool, heard: Heard
) -> Flow[Result]:
    try:
        with heard.kept_on_errors():
            if not isinstance(request, Result):
                request = read_result(
                    (yield from _in_time(defaults, Call("GET", path_of(request)), deadline))
                )
            result = yield from _poll(request, deadline, heard)
            return heard.onto((yield from _last_word(result, withdraw))) if result.pending else result
    except (HitlError, GeneratorExit):
        raise
    except BaseException:
        if withdraw:
            yield from _abandon([request])
        raise


def _lifetime(request: Result) -> float | None:
    """The seconds for which it can wait.

    Both times are the server's, so the clock of this machine may be wrong.
    """
    if request.expires_at is None or request.created_at is None:
        return None
    return (request.expires_at - request.created_at).total_seconds() + EXPIRY_LAG_SECONDS


def _poll(result: Result, limit: Deadline, heard: Heard) -> Flow[Result]:
    """Returns the request, still pending if the caller's limit or its own deadline came first."""
    expires_at, deadline = result.expires_at, limit.at_most(_lifetime(result))
    if result.pending:
        log.info("Waiting for a person: %s", result.url)
    with contextlib.suppress(Unreachable):
        while result.pending and deadline.seconds_left:
            seconds = max(1, math.ceil(min(POLL_SECONDS, deadline.seconds_left)))
            call = Call("GET", path_of(result, "/wait"), {"timeout": seconds}, timeout=seconds + TRY_SECONDS)
            result = heard.gather("wait", read_result((yield from exchange(call, deadline))))
            if result.expires_at != expires_at:  # a person has extended it
                expires_at, deadline = result.expires_at, limit.at_most(_lifetime(result))
            if result.pending:
                # A server that is shutting down answers at once; do not spin on it.
                yield Sleep(min(0.05, deadline.seconds_left))
    return result


def _last_word(result: Result, withdraw: bool) -> Flow[Result]:
    """The request once the wait is over.

    A decision that beats the withdrawal stands: the person was told that it did.
    """
    deadline = Deadline.after(GRACE_SECONDS)
    if withdraw:
        return (yield from take_back(result, deadline, retry_for=0))
    return read_result((yield from exchange(Call("GET", path_of(result)), deadline, retry_for=0)))


def _abandon(requests: Sequence[Result | str]) -> Flow[None]:
    try:
        for request in requests:
            yield from take_back(request, Deadline.after(GRACE_SECONDS), retry_for=0, shielded=True)
    except HitlError as error:
        log.warning("The request was not withdrawn and will expire by itself. %s", error)


def abandon_post(body: Mapping[str, Any]) -> Flow[None]:
    """Withdraw what a post may have made.

    A post that we gave up on may have been stored all the same, or be about to.
    """
    deadline = Deadline.after(GRACE_SECONDS)
    yield Sleep(0.2, shielded=True)
    with contextlib.suppress(HitlError):
        found = yield from look_up(body["key"], body.get("session"), deadline, retry_for=0, shielded=True)
        if found is not None and found.pending:
            yield from _abandon([found])

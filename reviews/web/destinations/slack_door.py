"""Where Slack reports that someone pressed Approve or Reject."""

import hashlib
import hmac
import re
import time
from typing import Literal
from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, ValidationError

from audit.db.writing import write_transaction
from reviews.chat import buttons
from reviews.delivery import outbox
from reviews.delivery.composing import compose
from reviews.delivery.transports import transport_of
from reviews.models import Destination, Notice, Request, SlackMember
from reviews.web.destinations import in_time

MOST_SECONDS_OLD = 300


class _Member(BaseModel):
    id: str = Field(pattern=r"^[A-Z0-9]{1,32}$")


class _Button(BaseModel):
    action_id: Literal["approve", "reject"]
    value: UUID  # the notice that carried it


class _Press(BaseModel):
    type: Literal["block_actions"]
    user: _Member
    actions: tuple[_Button]


@login_not_required
@csrf_exempt
@require_POST
def actions(request: HttpRequest) -> HttpResponse:
    body = request.body  # now, since the stream is closed once Slack has its answer
    return in_time.answer(lambda: _handle(request, body))


def _handle(request: HttpRequest, body: bytes) -> HttpResponse:
    signers = [row for row in Destination.objects.filter(type="slack", enabled=True) if _signed(request, row)]
    if not signers:
        refusal = "The signature is wrong or over five minutes old. Check the signing secret and the clock."
        return HttpResponse(refusal, "text/plain", status=401)
    try:
        press = _Press.model_validate_json(QueryDict(body).get("payload", ""))
    except ValidationError:
        return HttpResponse()  # Slack reports other things here too, and wants each acknowledged
    notice = Notice.objects.filter(pk=press.actions[0].value, destination__in=signers).first()
    if not (notice and notice.request):
        return HttpResponse()
    # Slack shows nothing of this response, so an answer goes as a message that only they see.
    reply = Notice(destination=notice.destination, event=Notice.Event.REPLY, urgent=True, place=press.user.id)
    try:
        reply.text = _decide(notice.request, press)
        if reply.text:
            with write_transaction():
                outbox.enqueue([reply])
    except OperationalError:  # the outbox is out of reach too, and they must not think that it counted
        reply.text = reply.text or buttons.TOO_BUSY
        destination = notice.destination
        settings = destination.settings | (destination.credentials or {})
        transport_of(destination).send(settings, compose(destination, reply))
    return HttpResponse()


def _signed(request: HttpRequest, destination: Destination) -> bool:
    secret = (destination.credentials or {}).get("signing_secret")
    stamp = request.headers.get("X-Slack-Request-Timestamp", "")
    if (
        not secret
        or not re.fullmatch(r"[0-9]{1,12}", stamp)
        or abs(time.time() - int(stamp)) > MOST_SECONDS_OLD
    ):
        return False
    digest = hmac.new(secret.encode(), f"v0:{stamp}:".encode() + request.body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(f"v0={digest}".encode(), request.headers.get("X-Slack-Signature", "").encode())


def _decide(item: Request, press: _Press) -> str:
    """Returns what the member must be told; nothing if the edited message will say it."""
    member = SlackMember.objects.filter(member_id=press.user.id, user__is_active=True).first()
    if member is None:
        return f"Nothing was decided. Ask an admin of Needs You to link your member ID, {press.user.id}."
    return buttons.press(member.user, item, press.actions[0].action_id, "slack")

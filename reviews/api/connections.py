"""What `hitl-agent connect`, `disconnect` and `doctor` call.

The two routes under /device take forms and answer as RFC 8628 has it, so an OAuth library can use them.
"""

from importlib.metadata import version
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from ninja import Router
from pydantic import BaseModel, Field

from audit.db.writing import write_transaction
from reviews.api.auth import AGENT, LEAVING_AGENT, ApiCall, secret_of
from reviews.api.responses import PROBLEMS, json_response
from reviews.errors import Refused
from reviews.intake.fields import read
from reviews.models import Agent, JoinCode, Token
from reviews.models.agents import PROGRAMS
from reviews.policy import coding_agents, store
from reviews.workflow import connections, joining
from reviews.workflow.limits import spend_post

router = Router(tags=["connections"])

GRANT_TYPE = "urn:ietf:params:oauth:grant-type:device_code"
POLL_SECONDS = 2
_LARGEST_FORM = 4096
_NO_TOKEN: dict[str, tuple[str, str]] = {
    JoinCode.State.PENDING: ("authorization_pending", "Waiting for you to confirm the code."),
    JoinCode.State.NEEDS_ADMIN: ("authorization_pending", "You have confirmed. Waiting for an admin's yes."),
    JoinCode.State.DENIED: ("access_denied", "The connection was refused."),
    JoinCode.State.APPROVED: ("access_denied", "Whoever confirmed the code may no longer connect agents."),
}


class Connection(BaseModel):
    agent: str
    owner: str | None
    coding: bool = Field(description="Whether the server rates its calls.")
    server_version: str


class Ended(BaseModel):
    token_ended: bool


def _takes_a_form(*names: str) -> dict[str, Any]:
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
    return {"requestBody": {"content": {"application/x-www-form-urlencoded": {"schema": schema}}}}


def _form(request: HttpRequest) -> QueryDict:
    if len(request.body) > _LARGEST_FORM:
        raise Refused("too_large", "This form may take 4 KiB at most.")
    return QueryDict(request.body)


def _oauth_error(error: str, description: str) -> HttpResponse:
    return json_response({"error": error, "error_description": description}, 400)


@router.post("/device/code", openapi_extra=_takes_a_form("client_id", "machine", "version"))
def ask_to_join(request: HttpRequest) -> HttpResponse:
    """Get a code with which a person can connect this machine.

    It needs no token. `client_id` is the coding agent's name, such as `claude`.
    """
    form = _form(request)
    if form.get("client_id") not in PROGRAMS:
        return _oauth_error("invalid_client", f"Send a form with a client_id of {', '.join(PROGRAMS)}.")
    said = {"program": form["client_id"], "machine": form.get("machine") or "unnamed"}
    try:
        installed = read(connections.Installed, said | {"version": form.get("version")})
    except Refused as refusal:
        return _oauth_error("invalid_request", refusal.detail)
    device_code, code = joining.start(installed, request.META.get("REMOTE_ADDR", ""))
    page = f"{settings.BASE_URL}/connect"
    return json_response(
        {
            "device_code": device_code,
            "user_code": code.user_code,
            "verification_uri": page,
            "verification_uri_complete": f"{page}?code={code.user_code}",
            "expires_in": joining.LIFETIME.seconds,
            "interval": POLL_SECONDS,
        }
    )


@router.post("/device/token", openapi_extra=_takes_a_form("grant_type", "device_code", "client_id"))
def fetch_token(request: HttpRequest) -> HttpResponse:
    """Get the agent's token, once a person has confirmed the code."""
    form = _form(request)
    if form.get("grant_type") != GRANT_TYPE:
        return _oauth_error("unsupported_grant_type", f"Send a form with the grant_type {GRANT_TYPE}.")
    code = JoinCode.objects.filter(digest=Token.digest_of(form.get("device_code", ""))).first()
    if code is None or code.program != form.get("client_id") or code.state == JoinCode.State.USED:
        return _oauth_error("invalid_grant", "This code is unknown, or has been used.")
    if code.has_expired:
        return _oauth_error("expired_token", "The code has expired.")
    if code.state == JoinCode.State.APPROVED and (token := joining.redeem(code)):
        return json_response({"access_token": token, "token_type": "Bearer"})
    return _oauth_error(*_NO_TOKEN[code.state])


@router.get("/connection", auth=AGENT, response={200: Connection, **PROBLEMS})
def read_connection(request: ApiCall) -> HttpResponse:
    """Tell whose agent this is, and whether the server rates its calls."""
    return _described(request.auth.agent)


@router.post("/connection", auth=AGENT, response={200: Connection, **PROBLEMS})
def connect(request: ApiCall, installed: connections.Installed) -> HttpResponse:
    """Say on which machine and in which program this token is in use."""
    with write_transaction():
        spend_post(request.auth.agent)
        connections.note_connected(Token.of(secret_of(request)), installed, by=request.auth)
    return _described(request.auth.agent)


@router.post("/connection/end", auth=LEAVING_AGENT, response={200: Ended, **PROBLEMS})
def disconnect(request: ApiCall, installed: connections.Installed) -> HttpResponse:
    """Say that the machine is disconnected.

    This ends the token of an agent that joined by a code.
    """
    with write_transaction():
        spend_post(request.auth.agent)
        ended = connections.note_disconnected(Token.of(secret_of(request)), installed, by=request.auth)
    return json_response({"token_ended": ended})


def _described(agent: Agent) -> HttpResponse:
    described = Connection(
        agent=agent.name,
        owner=agent.owner.username if agent.owner else None,
        coding=coding_agents.is_coding(store.current().policy, agent.name),
        server_version=version("needs-you"),
    )
    return json_response(described.model_dump())

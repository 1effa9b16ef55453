"""Who is calling. The actor always comes from the token."""

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.security import HttpBearer

from reviews.errors import Refused
from reviews.models import Agent, Token
from reviews.models.people import Role, has_role


class AgentCall(HttpRequest):
    auth: Agent


class PersonCall(HttpRequest):
    auth: User


class AnyCall(HttpRequest):
    auth: Agent | User


class BearerToken(HttpBearer):
    def __init__(self, *, agents: bool, least_role: Role | None) -> None:
        super().__init__()
        self.agents, self.least_role = agents, least_role

    def __call__(self, request: HttpRequest) -> Agent | User:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
        if scheme.lower() != "bearer":
            raise Refused("unauthorized", "Send a token in the header `Authorization: Bearer TOKEN`.")
        return self.authenticate(request, secret.strip())

    def authenticate(self, request: HttpRequest, token: str) -> Agent | User:
        if agent := Token.agent_of(token):
            if not self.agents:
                raise Refused("forbidden", "This route is for people. An agent's token cannot use it.")
            return agent
        if not (person := Token.person_of(token)):
            raise Refused("unauthorized", "This token is unknown or revoked. Ask an admin for a new one.")
        if self.least_role is None:
            raise Refused("forbidden", "This route is for agents. Get a token with `hitl agent add NAME`.")
        if not has_role(person, self.least_role):
            raise Refused("forbidden", f"This needs the {self.least_role} role. An admin can give it to you.")
        return person


AGENT = BearerToken(agents=True, least_role=None)
ANYONE = BearerToken(agents=True, least_role=Role.VIEWER)
PERSON = BearerToken(agents=False, least_role=Role.VIEWER)
REVIEWER = BearerToken(agents=False, least_role=Role.REVIEWER)
ADMIN = BearerToken(agents=False, least_role=Role.ADMIN)

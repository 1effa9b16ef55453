"""Who is calling. The actor always comes from the token."""

from django.http import HttpRequest
from ninja.security import HttpBearer

from reviews.access import Principal, require_role
from reviews.errors import Refused
from reviews.models import Token
from reviews.models.people import Role
from reviews.standing import require_standing


class ApiCall(HttpRequest):
    auth: Principal


class BearerToken(HttpBearer):
    def __init__(self, *, agents: bool, least_role: Role | None) -> None:
        super().__init__()
        self.agents, self.least_role = agents, least_role

    def __call__(self, request: HttpRequest) -> Principal:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
        if scheme.lower() != "bearer":
            raise Refused("unauthorized", "Send a token in the header `Authorization: Bearer TOKEN`.")
        who = self.authenticate(request, secret.strip())
        Token.note_use(secret.strip())
        return who

    def authenticate(self, request: HttpRequest, token: str) -> Principal:
        if agent := Token.agent_of(token):
            if not self.agents:
                raise Refused("forbidden", "This route is for people. An agent's token cannot use it.")
            return Principal.of(agent)
        if not (person := Token.person_of(token)):
            raise Refused("unauthorized", "This token is unknown or revoked. Ask an admin for a new one.")
        require_standing(person, "token")
        if self.least_role is None:
            raise Refused("forbidden", "This route is for agents. Get a token with `hitl agent add NAME`.")
        who = Principal.of(person)
        require_role(who, self.least_role)
        return who


AGENT = BearerToken(agents=True, least_role=None)
ANYONE = BearerToken(agents=True, least_role=Role.VIEWER)
PERSON = BearerToken(agents=False, least_role=Role.VIEWER)
REVIEWER = BearerToken(agents=False, least_role=Role.REVIEWER)
ADMIN = BearerToken(agents=False, least_role=Role.ADMIN)

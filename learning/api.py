from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from ninja import Query, Router
from pydantic import BaseModel, Field

from learning import accepting
from learning.models import State, Suggestion, Type
from learning.representation import for_admin, for_agent
from reviews.api.auth import ADMIN, AGENT, ApiCall
from reviews.api.paging import Page, Paging, page_of
from reviews.api.responses import PROBLEMS, json_response
from reviews.api.shapes import EMPTY_IS_ABSENT
from reviews.intake.fields import ShortText, Word
from reviews.policy import store

router = Router(tags=["learning"])


class SuggestionQuery(Paging):
    status: Annotated[Word[State] | None, EMPTY_IS_ABSENT] = None


class ArtifactQuery(Paging):
    type: Annotated[Word[Type] | None, EMPTY_IS_ABSENT] = None
    site: ShortText = ""


class Scope(BaseModel):
    risk: str | None = Field(description="Set when a whole risk level moves.")
    agent: str | None
    tool: str | None
    when: list[dict[str, Any]] | None = Field(description="Conditions, as in the policy file.")


class Element(BaseModel):
    site: str
    name: str
    selector: str


class Change(BaseModel):
    id: UUID
    type: Type
    status: State
    scope: Scope
    risks: list[str] | None = Field(description="The risks to which a tool's rule is confined.")
    does: dict[str, Any] | None = Field(description="The sort of call, for a tool whose calls are read.")
    arguments: list[tuple[str, str]] | None = Field(
        description="Those that a call may have, each with a type."
    )
    ui_ref: Element | None
    was: str | None = Field(alias="from", description="A pattern, or a selector.")
    to: str


class Artifact(Change):
    accepted_at: datetime


class SuggestionOut(Change):
    saves: int = Field(
        description="Interruptions that it would have saved among the calls that people judged."
    )
    reason: str
    warning: str | None
    evidence: dict[str, Any]
    created_at: datetime
    settled_at: datetime | None
    settled_by: str | None


_ONE: dict[str, Any] = {"auth": ADMIN, "response": {200: SuggestionOut, **PROBLEMS}, "by_alias": True}


@router.get("/suggestions", auth=ADMIN, response={200: Page[SuggestionOut], **PROBLEMS}, by_alias=True)
def list_suggestions(request: ApiCall, query: Query[SuggestionQuery]) -> HttpResponse:
    """List the learner's suggestions, newest first."""
    suggestions = Suggestion.objects.under(store.current().policy)
    return page_of(suggestions.having(query.status) if query.status else suggestions, query, for_admin)


@router.post("/suggestions/{id}/accept", **_ONE)
def accept_suggestion(request: ApiCall, id: str) -> HttpResponse:
    """Accept a suggestion into the policy.

    409 `conflict` unless it is open and its evidence still holds.
    """
    return json_response(for_admin(accepting.accept(id, by=request.auth)))


@router.post("/suggestions/{id}/dismiss", **_ONE)
def dismiss_suggestion(request: ApiCall, id: str) -> HttpResponse:
    """Dismiss a suggestion.

    It returns only on new evidence.
    """
    return json_response(for_admin(accepting.dismiss(id, by=request.auth)))


@router.post("/suggestions/{id}/undo", **_ONE)
def undo_suggestion(request: ApiCall, id: str) -> HttpResponse:
    """Take back a suggestion that is accepted or suspended."""
    return json_response(for_admin(accepting.undo(id, by=request.auth)))


@router.get("/artifacts", auth=AGENT, response={200: Page[Artifact], **PROBLEMS}, by_alias=True)
def list_artifacts(request: ApiCall, query: Query[ArtifactQuery]) -> HttpResponse:
    """List the accepted suggestions that concern this agent, newest first."""
    own = Suggestion.objects.filter(agents=request.auth.agent)
    wanted = {name: value for name, value in (("type", query.type), ("site", query.site)) if value}
    artifacts = Suggestion.objects.filter(Q(id__in=own) | Q(level__gt=""), **wanted)
    return page_of(artifacts.under(store.current().policy).having(State.ACCEPTED), query, for_agent)

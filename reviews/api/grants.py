"""Routes about grants."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.http import HttpResponse
from django.utils import timezone
from ninja import Query, Router
from pydantic import BaseModel, Field

from audit.models import iso
from reviews import access
from reviews.api.auth import REVIEWER, ApiCall
from reviews.api.paging import Page, Paging, page_of
from reviews.api.responses import PROBLEMS, json_response
from reviews.models import Grant
from reviews.policy import grants

router = Router(tags=["grants"])


class GrantOut(BaseModel):
    id: UUID
    kind: Literal["allow", "refuse"]
    agent: str
    session: str
    tool: str
    covers: str
    request: UUID = Field(description="The one on which it was given.")
    granted_by: str
    calls_left: int | None = Field(description="Null if their number is not limited.")
    created_at: datetime
    ends_at: datetime
    in_force: bool


def _represent(grant: Grant) -> dict[str, Any]:
    return {
        "id": str(grant.id),
        "kind": grant.kind,
        "agent": grant.request.agent.name,
        "session": grant.session,
        "tool": grant.request.tool,
        "covers": grant.sentence,
        "request": str(grant.request_id),
        "granted_by": grant.giver_name,
        "calls_left": grant.calls_left,
        "created_at": iso(grant.created_at),
        "ends_at": iso(grant.ends_at),
        "in_force": grant.ends_at > timezone.now() and not grant.ended_early,
    }


@router.get("/grants", auth=REVIEWER, response={200: Page[GrantOut], **PROBLEMS})
def list_grants(request: ApiCall, query: Query[Paging]) -> HttpResponse:
    """List the grants in force."""
    return page_of(access.grants(request.auth).in_force(), query, _represent)


@router.post("/grants/{id}/revoke", auth=REVIEWER, response={200: GrantOut, **PROBLEMS})
def revoke_grant(request: ApiCall, id: str) -> HttpResponse:
    """Revoke a grant.

    Later calls wait for a person again. It may be repeated.
    """
    return json_response(_represent(grants.revoke(id, by=request.auth)))

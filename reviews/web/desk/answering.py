"""Switching a question's form between fields and JSON, keeping what was typed."""

from uuid import UUID

from django.http import HttpResponse, QueryDict
from django.views.decorators.http import require_POST

from reviews import access
from reviews.models.people import Role
from reviews.web.desk import card
from reviews.web.desk.fields.spelling import as_source
from reviews.web.signed_in import SignedIn, principal, requires


@require_POST
@requires(Role.REVIEWER)
def switch_form(request: SignedIn, request_id: UUID) -> HttpResponse:
    typed, item = request.POST, access.get_request(principal(request), request_id)
    fields = card.answer_fields(item, typed)
    if not fields or not item.is_pending:
        return card.respond(request, item, status=409, typed=typed, problem="This cannot be answered now.")
    answer = fields.value()
    if fields.has_errors:
        return card.respond(request, item, status=422, typed=typed, answer_fields=fields)
    switched = QueryDict(mutable=True)
    switched["comment"] = typed.get("comment", "")
    switched["answer-draft"] = "" if answer is None else as_source(answer)
    switched["answer-as"] = "fields" if fields.is_json else "json"
    return card.respond(request, item, typed=switched)

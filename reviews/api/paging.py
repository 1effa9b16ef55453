"""Pages by cursor, which stay cheap and steady however much is stored or arrives meanwhile."""

from collections.abc import Callable
from typing import Annotated, Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import HttpResponse
from pydantic import BaseModel, BeforeValidator, Field

from reviews.api.responses import json_response
from reviews.errors import invalid

M = TypeVar("M", bound=Model)
T = TypeVar("T")

MOST = 500
_USUAL = 50
_EMPTY_IS_USUAL = BeforeValidator(lambda value: _USUAL if value == "" else value)


class Paging(BaseModel):
    limit: Annotated[int, _EMPTY_IS_USUAL] = Field(
        _USUAL, ge=1, description=f"More than {MOST} is read as {MOST}."
    )
    cursor: str = Field("", description="The `next` of the page before.")


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None


def page_of(
    rows: QuerySet[M], paging: Paging, render: Callable[[M], Any], order: str = "-id"
) -> HttpResponse:
    column, limit = order.lstrip("-"), min(paging.limit, MOST)
    if paging.cursor:
        beyond = "lt" if order.startswith("-") else "gt"
        try:
            rows = rows.filter(**{f"{column}__{beyond}": paging.cursor})
        except (ValueError, ValidationError):
            raise invalid({"cursor": "Pass the `next` of the page before, unchanged."}) from None
    found = list(rows.order_by(order)[: limit + 1])
    after = str(getattr(found[limit - 1], column)) if len(found) > limit else None
    return json_response({"items": [render(row) for row in found[:limit]], "next": after})

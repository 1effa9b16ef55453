"""Showing an edited request as it was approved, and not as it was asked."""

from collections.abc import Sequence

from reviews import access
from reviews.access import Principal
from reviews.intake.describing import action_lines
from reviews.models import Request
from reviews.models.words import Status


def show_edited_values(who: Principal, rows: Sequence[Request]) -> None:
    """Mend the rows' titles and previews, in memory: the first release kept those of the proposal."""
    edited = {row.id: row for row in rows if row.status == Status.EDITED and not row.effects}
    whole = access.requests(who).filter(id__in=edited, masked_json="").exclude(edited_args_json="")
    for request in whole.iterator(chunk_size=10):
        row = edited[request.id]
        row.title, row.preview = action_lines(request.tool, request.shown("edited_args"), "", None)

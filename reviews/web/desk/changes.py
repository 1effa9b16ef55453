"""What has become of the rows that an open inbox shows."""

from django import forms
from django.http import HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from reviews import access
from reviews.access import Principal
from reviews.live.needs_you import Audience
from reviews.models import Request
from reviews.web.desk import outcomes
from reviews.web.desk.listing import PAGE_SIZE, Filters, Row
from reviews.web.forms import named_ids
from reviews.web.runs import name_runs
from reviews.web.signed_in import SignedIn, principal


class _Listed(forms.Form):
    """When the page read its list, and how many it believes are waiting."""

    since = forms.DateTimeField()
    total = forms.IntegerField()


@require_POST  # only because the ids would not fit in an address
def list_changes(request: SignedIn) -> HttpResponse:
    """`ids` and `versions` have a value for each open row; `others` names what else is on the screen."""
    who, sent = principal(request), request.POST
    ids, others, listed = named_ids(sent.getlist("ids")), named_ids(sent.getlist("others")), _Listed(sent)
    items = access.requests(who).for_lists().in_bulk([*ids, *others])
    pending = {item.id: item for item in items.values() if item.is_pending}
    closed = {str(each): outcomes.ending(items[each]) for each in (items.keys() - pending.keys()) & set(ids)}
    waiting = Filters(request.GET).matching(who)
    total, new = waiting.count(), 0
    if listed.is_valid():
        later = waiting.filter(created_at__gt=listed.cleaned_data["since"]).exclude(id__in=ids).count()
        left = sum(each not in pending for each in ids)
        # One that was made before the list was read, but committed after, shows only in the total.
        new = max(later, total - (listed.cleaned_data["total"] - left))
    folds = [
        [pending[each] for each in named_ids([row]) if each in pending]
        for row in sent.getlist("ids")[:PAGE_SIZE]
    ]
    return JsonResponse(
        {
            "closed": closed,
            "gone": [each for each in dict.fromkeys([*ids, *others]) if each not in items],
            "redrawn": _redrawn(who, list(filter(None, folds)), shown=set(sent.getlist("versions"))),
            # Identical requests part ways when one of them gets its first approval.
            "split": any(len({item.first_approver for item in fold}) > 1 for fold in folds),
            "new": new,
            "waiting": total,
        }
    )


def _redrawn(who: Principal, folds: list[list[Request]], *, shown: set[str]) -> list[dict[str, object]]:
    """The rows that no longer say what the page shows."""
    leads = [max(fold, key=lambda item: item.handlings > 0) for fold in folds]
    mine = access.requests(who).filter(Audience(who).theirs, id__in=[item.id for item in leads])
    theirs = set(mine.values_list("id", flat=True))
    rows = [
        Row(lead, [item.id for item in fold], lead.id in theirs)
        for lead, fold in zip(leads, folds, strict=True)
    ]
    changed = [row for row in rows if row.version not in shown]
    name_runs(who, [row.item for row in changed])
    return [
        {
            "id": row.item.id,
            "version": row.version,
            "theirs": row.is_theirs,
            "html": render_to_string("desk/_row.html", {"row": row, "item": row.item, "who": who}),
        }
        for row in changed
    ]

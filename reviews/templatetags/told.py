from django import template

from reviews.models import Notice, Request

register = template.Library()


@register.simple_tag
def who_was_told(item: Request) -> list[Notice]:
    """For each destination: the first notice that arrived, and the latest if it failed or none has."""
    notices = item.notices.exclude(status=Notice.Status.DROPPED, attempts=0).order_by(
        "destination__name", "id"
    )
    by_destination: dict[int, list[Notice]] = {}
    for notice in notices.select_related("destination", "digest"):
        by_destination.setdefault(notice.destination_id, []).append(notice)
    lines = []
    for all_of_one in by_destination.values():
        told = [notice for notice in all_of_one if notice.sent_at and notice.event != Notice.Event.CLOSED]
        tried = [notice for notice in all_of_one if notice.carrier.attempts]
        failing = [notice for notice in tried[-1:] if notice.carrier.is_troubled]
        lines += list(dict.fromkeys(told[:1] + failing)) or all_of_one[:1]  # one that failed in part is both
    return lines

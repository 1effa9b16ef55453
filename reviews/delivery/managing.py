"""What admins do to destinations, each with its audit entry. No entry holds a credential."""

import json
from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from audit.db.writing import write_transaction
from audit.trail import Actor, event_type, record
from reviews.delivery import outbox, outcomes, pruning
from reviews.delivery.transports import COMMAND, transport_of
from reviews.errors import Refused
from reviews.models import Destination, Notice, SlackMember
from reviews.models.delivery import NoticeQuerySet
from reviews.text.sealing import seal

ADDED = event_type("destination.added", "Destination added")
CHANGED = event_type("destination.changed", "Destination changed")
REMOVED = event_type("destination.removed", "Destination removed")
LINKED = event_type("slack_member.linked", "Slack member linked")
UNLINKED = event_type("slack_member.unlinked", "Slack member unlinked")


def save(
    destination: Destination, routing: Mapping[str, Any], settings: Mapping[str, Any], *, by: Actor
) -> None:
    """Takes the cleaned data of `RoutingForm` and of `settings_form`."""
    secrets, is_new = transport_of(destination).secrets, destination.pk is None
    credentials = {name: settings[name] for name in secrets if settings[name]}
    shown = {name: value for name, value in settings.items() if name not in secrets}
    before = destination.credentials or {}
    entered = sorted(name for name, value in credentials.items() if before.get(name) != value)
    columns = {**routing, "settings_json": json.dumps(shown), "sealed": ""}
    if credentials:
        columns["sealed"] = seal(json.dumps(credentials))
    with write_transaction():
        if Destination.objects.filter(name=routing["name"]).exclude(pk=destination.pk).exists():
            raise Refused("conflict", f"There is a destination named {routing['name']} already.")
        for name, value in columns.items():
            setattr(destination, name, value)
        destination.save(update_fields=None if is_new else columns)  # a sender may be writing the others
        outcomes.forget_failures(destination)
        described = {**routing, "destination_type": destination.type, "credentials_entered": entered}
        record(ADDED if is_new else CHANGED, by=by, settings=shown, **described)
        outbox.wake([] if is_new else [destination.pk])


def remove(destination: Destination, *, by: Actor) -> None:
    if destination.type == COMMAND:
        raise Refused("conflict", "To remove the command, unset HITL_NOTIFY_COMMAND.")
    pruning.empty_log(destination)
    with write_transaction():
        outcomes.forget_failures(destination)
        record(REMOVED, by=by, name=destination.name, destination_type=destination.type)
        destination.delete()


def send_test(destination: Destination) -> Notice:
    if not destination.enabled:
        raise Refused("conflict", "Switch it on first.")
    notice = Notice(destination=destination, event=Notice.Event.TEST, urgent=True)
    with write_transaction():
        outbox.enqueue([notice])
    return notice


def retry(notices: NoticeQuerySet) -> int:
    """Failed ones are owed afresh, and those between attempts are due now."""
    with write_transaction():
        again = notices.troubled()
        destination_ids = set(again.values_list("destination", flat=True))
        count = again.update(status=Notice.Status.OWED, due_at=timezone.now(), give_up_at=None)
        outbox.wake(destination_ids)
    return count


def link_member(member_id: str, user: User, *, by: Actor) -> None:
    with write_transaction():
        SlackMember.objects.update_or_create(member_id=member_id, defaults={"user": user})
        record(LINKED, by=by, member=member_id, person=user.username)


def unlink_member(member: SlackMember, *, by: Actor) -> None:
    with write_transaction():
        record(UNLINKED, by=by, member=member.member_id, person=member.user.username)
        member.delete()

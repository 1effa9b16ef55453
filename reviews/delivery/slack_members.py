"""Linking a member of Slack to the person as whom their buttons decide."""

from django.contrib.auth.models import User

from audit.db.writing import write_transaction
from audit.trail import Actor, event_type, record
from reviews.models import SlackMember

LINKED = event_type("slack_member.linked", "Slack member linked")
UNLINKED = event_type("slack_member.unlinked", "Slack member unlinked")


def link(member_id: str, user: User, *, by: Actor) -> None:
    with write_transaction():
        SlackMember.objects.update_or_create(member_id=member_id, defaults={"user": user})
        record(LINKED, by=by, member=member_id, person=user.username)


def unlink(member: SlackMember, *, by: Actor) -> None:
    with write_transaction():
        record(UNLINKED, by=by, member=member.member_id, person=member.user.username)
        member.delete()

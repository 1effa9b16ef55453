"""A request among its versions: those that were sent back for changes, and those that came of them."""

from dataclasses import dataclass
from typing import Any

from django.utils.safestring import SafeString

from reviews import access
from reviews.access import Principal
from reviews.models import Request
from reviews.text.changes import is_same
from reviews.web.desk.drafts.layout import KeyChange, Layout

_MOST_KEY_CHANGES = 8


@dataclass(frozen=True)
class Revision:
    """A request against the version before it. All of it is masked."""

    asked_by: str
    comment: str
    marked: SafeString  # the arguments
    is_unchanged: bool
    other_tool: str
    key_changes: list[KeyChange]
    more_key_changes: int


def revision(who: Principal, item: Request, *, only_changes: bool) -> Revision | None:
    last = access.requests(who).filter(id=item.revises_id).first() if item.revises_id else None
    if not last or last.erased_at or item.erased_at:
        return None
    args: dict[str, Any] = item.shown("proposed_args")
    earlier, layout = item.masked_alike(last), Layout(item)
    marked = layout.changed(args, earlier) if only_changes else layout.whole(args, earlier)
    key_changes = sorted(dict.fromkeys(layout.key_changes), key=lambda each: not each.is_recipient)
    return Revision(
        last.decided_by,
        last.shown("reply").get("comment", ""),
        marked,
        is_same(last.proposed_args, item.proposed_args) and last.tool == item.tool,
        "" if last.tool == item.tool else last.tool,
        key_changes[:_MOST_KEY_CHANGES],
        len(key_changes[_MOST_KEY_CHANGES:]),
    )


def all_of(who: Principal, item: Request) -> list[tuple[Request, str]]:
    """Oldest first, each with its reviewer's comment. Empty if it is the only one."""
    seen = access.requests(who).defer("asked_json", "args_json", "masked_args_json", "edited_args_json")
    found, latest = [*access.earlier_versions(seen, item), item], item
    for _ in range(access.MOST_VERSIONS):
        if not (after := access.next_version(seen, latest)):
            break
        found.append(latest := after)
    return [(each, each.shown("reply").get("comment", "")) for each in found] if len(found) > 1 else []

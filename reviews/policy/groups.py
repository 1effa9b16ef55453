"""The reviewer groups that rules name."""

from django.contrib.auth.models import Group, User

from audit.trail import Actor, event_type, record
from reviews.policy.schema import Policy

GROUP_CREATED = event_type("group.created", "Group created")


def create_missing(policy: Policy, *, by: Actor) -> None:
    for name in sorted({rule.group for rule in policy.rules if rule.group}):
        _, created = Group.objects.get_or_create(name=name)
        if created:
            record(GROUP_CREATED, by=by, group=name)


def shortages(policy: Policy) -> list[str]:
    """A warning for each rule whose requests too few people could approve."""
    warnings = []
    for rule in policy.rules:
        if not rule.enabled or not (rule.group or rule.approvals > 1):
            continue
        reviewers = User.objects.filter(is_active=True, is_staff=True)
        count = (reviewers.filter(groups__name=rule.group) if rule.group else reviewers).count()
        if count < rule.approvals:
            needs = "two reviewers" if rule.approvals > 1 else "a reviewer"
            where = f' in the group "{rule.group}"' if rule.group else ""
            warnings.append(
                f'Rule "{rule.name}" needs {needs}{where}, and there is {"only one" if count else "none"}. '
                "Its requests cannot be approved until you add someone."
            )
    return warnings

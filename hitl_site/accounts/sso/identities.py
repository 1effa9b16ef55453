"""Matching the provider's people with ours, by its ids for them alone, and giving them its rights."""

import itertools

from django.contrib.auth.models import User
from django.db.models import F
from django.utils import timezone

from audit.db.writing import write_transaction
from audit.trail import Actor, event_type, record
from hitl_site.accounts import groups, lockouts, people
from hitl_site.accounts.models import Identity, Link
from hitl_site.accounts.sessions import sign_out
from hitl_site.accounts.sso.claims import Claimed
from hitl_site.environment import Provider
from reviews.errors import Refused
from reviews.models.people import Role
from reviews.policy.groups import find_group

PROVIDER = Actor("system", "single sign-on")

CONNECTED = event_type("person.connected", "Connected to single sign-on")
DISCONNECTED = event_type("person.disconnected", "Disconnected from single sign-on")


def person_for(provider: Provider, claimed: Claimed) -> User | None:
    theirs = User.objects.filter(identity__issuer=provider.issuer)
    by_object = theirs.filter(identity__object_id=claimed.object_id).first() if claimed.object_id else None
    return by_object or theirs.filter(identity__subject=claimed.subject).first()


def admit(provider: Provider, claimed: Claimed) -> User:
    """The person, new if need be, with the rights that the provider gives them now."""
    with write_transaction():
        user = person_for(provider, claimed) or _add(provider, claimed)
        if not user.is_active:
            raise Refused("forbidden", people.DEACTIVATED_TEXT)
        identity = Identity.objects.filter(user=user)
        identity.update(client_id=provider.client_id, object_id=claimed.object_id or F("object_id"))
        if claimed.role or not provider.roles:
            identity.update(vouched_at=timezone.now())
            _take_rights(user, provider, claimed)
            return user
        # A missing claim may be the provider's mistake, so it takes no role, nor the last admin's access.
        if claimed.lists_groups or not people.is_last_admin(user):
            identity.update(vouched_at=None)
            sign_out([user])
            people.follow_lost_rights()
        if claimed.lists_groups:
            _take_rights(user, provider, claimed)
    raise _no_role(provider, claimed)  # after the commit, so that what they lost stays lost


def connect(user: User, provider: Provider, claimed: Claimed, *, by: Actor) -> None:
    """Tie a person to their account at the provider.

    From now on they sign in only through the provider: their password, link and other sign-ins end.
    """
    with write_transaction():
        if provider.roles and not claimed.role:
            raise _no_role(provider, claimed)
        if (holder := person_for(provider, claimed)) == user:
            return
        if holder:
            raise Refused("conflict", f"That {provider.name} account is connected to {holder.username}.")
        if Identity.objects.filter(user=user).exists():
            raise Refused("conflict", f"{user.username} is connected to another account already.")
        Identity.objects.create(user=user, issuer=provider.issuer, subject=claimed.subject)
        user.set_unusable_password()
        user.save(update_fields=["password"])
        Link.objects.filter(user=user).delete()
        lockouts.unlock(user, by=by)
        record(CONNECTED, by=by, person=user.username, issuer=provider.issuer, subject=claimed.subject)


def disconnect(user: User, *, by: Actor) -> None:
    """Untie a person from the provider.

    They then need a link to sign in. Their tokens are revoked, since nothing would make them lapse.
    """
    with write_transaction():
        if Identity.objects.filter(user=user).delete()[0]:
            record(DISCONNECTED, by=by, person=user.username)
            user.set_unusable_password()  # a new one ends even a sign-in that is halfway
            user.save(update_fields=["password"])
            people.end_access(user, by=by)


def _add(provider: Provider, claimed: Claimed) -> User:
    if not provider.roles:
        raise Refused("forbidden", "You have no account here yet. Ask an admin for an invitation.")
    if not claimed.role:
        raise _no_role(provider, claimed)
    if namesake := people.find_person(claimed.name):
        _require_someone_else(namesake, provider, claimed)
    names = itertools.chain([claimed.name], (f"{claimed.name}-{number}" for number in itertools.count(2)))
    user = people.add_person(
        next(itertools.filterfalse(people.find_person, names)), claimed.role, by=PROVIDER
    )
    connect(user, provider, claimed, by=PROVIDER)
    return user


def _require_someone_else(namesake: User, provider: Provider, claimed: Claimed) -> None:
    """A second account would have no second factor, and could give the second of two approvals."""
    identity = Identity.objects.filter(user=namesake).first()
    if identity is None:
        advice = (
            f"sign in to it and connect it to {provider.name} on your account page, "
            "or ask an admin for a link"
        )
    elif identity.issuer == provider.issuer and (
        # Subjects tell people apart only within one app registration.
        identity.object_id if claimed.object_id else identity.client_id in ("", provider.client_id)
    ):
        return
    else:
        advice = "ask an admin to disconnect it and give you a link"
    raise Refused(
        "conflict", f"There is already an account called {namesake.username}. If it is yours, {advice}."
    )


def _take_rights(user: User, provider: Provider, claimed: Claimed) -> None:
    """Apply the provider's role and groups. Groups that the settings do not name stay as admins set them."""
    if provider.roles:
        people.change_role(user, claimed.role or Role.VIEWER, by=PROVIDER, even_the_last_admin=True)
    joined = set(user.groups.all()) - {find_group(name) for name in claimed.groups}
    for name, is_member in claimed.groups.items():
        if is_member:
            joined.add(groups.find_or_add_group(name, by=PROVIDER))
    groups.set_groups(user, joined, by=PROVIDER)


def _no_role(provider: Provider, claimed: Claimed) -> Refused:
    if not claimed.lists_groups:
        return Refused(
            "forbidden",
            f"{provider.name} named no group that gives you a role here: "
            f"it sent no “{provider.groups_claim}” claim. "
            "Either you are in no group, or an admin must have it send that claim.",
        )
    return Refused(
        "forbidden",
        f"None of your groups in {provider.name} gives you a role here. Ask whoever manages them.",
    )

"""Who is asking, what they may see, and what they may decide. Every door reads requests through here."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import connection
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from audit.db import rows
from audit.trail import Actor
from reviews.errors import Refused
from reviews.models import (
    Agent,
    CorrelationId,
    Grant,
    GroupLead,
    Hold,
    Lesson,
    Notice,
    Request,
    Run,
    Screenshot,
)
from reviews.models.delivery import NoticeQuerySet
from reviews.models.grants import GrantQuerySet
from reviews.models.people import Role, role_of
from reviews.models.request_queries import CONTENT_FIELDS, RequestQuerySet
from reviews.models.runs import RunQuerySet
from reviews.models.words import Status
from reviews.standing import active_reviewers

# With its agent, all that says who may see and decide a request.
DECIDING_COLUMNS = ("group", "not_owner", "first_approver")
MOST_VERSIONS = 20  # of a request, that are followed in each direction
_RANKS = {role: rank for rank, role in enumerate(Role)}
_MEMBERSHIPS = """
    SELECT m.user_id, g.id, g.name FROM auth_user_groups m JOIN auth_group g ON g.id = m.group_id
    WHERE m.user_id IN ({})
"""


@dataclass(frozen=True)
class Principal(Actor):
    """An agent or a person, with the rights that they had when their call or page began."""

    role: Role | None = None  # None for an agent, and for a deactivated person
    groups: frozenset[str] = frozenset()
    group_ids: frozenset[int] = frozenset()
    holder: Agent | User | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, holder: Agent | User) -> "Principal":
        if isinstance(holder, Agent):
            return cls("agent", holder.name, holder=holder)
        return cls.of_people([holder])[holder.pk]

    @classmethod
    def of_people(cls, users: Sequence[User]) -> dict[int, "Principal"]:
        """By user id, with one query for all of them."""
        groups: dict[int, dict[int, str]] = {user.pk: {} for user in users}
        ids = list(groups)
        for user_id, group_id, name in rows.run(_MEMBERSHIPS.format(rows.slots(ids)), ids) if ids else ():
            groups[user_id][group_id] = name

        def principal(user: User) -> "Principal":
            role, own = role_of(user) if user.is_active else None, groups[user.pk]
            return cls("person", user.username, role, frozenset(own.values()), frozenset(own), user)

        return {user.pk: principal(user) for user in users}

    def nameless(self) -> "Principal":
        """Anybody with this role and these groups. They own no agent, so what they see can be shared."""
        return replace(self, name="", holder=User(pk=0))

    @property
    def sees_all(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def is_agent(self) -> bool:
        return self.type == "agent"

    @property
    def agent(self) -> Agent:
        assert isinstance(self.holder, Agent), "only an agent's door may ask for this"
        return self.holder

    @property
    def user(self) -> User:
        assert isinstance(self.holder, User), "only a person's door may ask for this"
        return self.holder

    def has_role(self, least: Role) -> bool:
        return self.role is not None and _RANKS[self.role] >= _RANKS[least]


def require_role(who: Principal, least: Role) -> None:
    if not who.has_role(least):
        raise Refused("forbidden", f"This needs the {least} role. An admin can give it to you.")


def requests(who: Principal, *, by_other_index: bool = False) -> RequestQuerySet:
    """All the requests that exist for them. Pass `by_other_index` if a narrower filter is to follow."""
    if who.is_agent:
        everything = Request.objects.all()
        return everything.narrowed_to(who.agent) if by_other_index else everything.filter(agent=who.agent)
    return Request.objects.filter(visible(who))


def visible(who: Principal, *, through: str = "") -> Q:
    """Matches the requests that a person may see or, with `through="request__"`, the rows that have one."""
    if who.sees_all:
        return Q()
    of_others = Q((f"{through}agent__in", _hidden_agents(who)))
    return ~of_others | Q((f"{through}group__in", sorted(who.groups)))


def may_see(who: Principal, request: Request) -> bool:
    """It exists for its agent's owner or else team, for a group that a rule sent it to, and for admins."""
    if who.is_agent:
        return request.agent_id == who.agent.pk
    return who.sees_all or request.group in who.groups or may_know(who, request.agent)


def may_know(who: Principal, agent: Agent) -> bool:
    if who.sees_all or agent.owner_id:
        return who.sees_all or owns(who, agent)
    return agent.team_id is None or agent.team_id in who.group_ids


def owns(who: Principal, agent: Agent) -> bool:
    return not who.is_agent and agent.owner_id == who.user.pk


def _known_agents(who: Principal) -> Q:
    return Q(owner=who.user.pk) | Q(Q(team=None) | Q(team__in=sorted(who.group_ids)), owner=None)


def _hidden_agents(who: Principal) -> QuerySet[Agent]:
    return Agent.objects.none() if who.sees_all else Agent.objects.exclude(_known_agents(who))


def agents(who: Principal) -> QuerySet[Agent]:
    """The agents that a person may know of."""
    return Agent.objects.all() if who.sees_all else Agent.objects.filter(_known_agents(who))


def concerning(who: Principal) -> Q:
    """Narrows what they may see to what should call for their attention: not other people's own agents."""
    of_others = Agent.objects.exclude(owner=None).exclude(owner=who.user.pk)
    is_sent_to_them = Q(group__in=sorted(who.groups)) | Q(group="", not_owner=True)
    return ~Q(agent__in=of_others) | is_sent_to_them if who.sees_all else Q()


def concerns(who: Principal, request: Request) -> bool:
    """Whether it counts on their strip and reaches their devices.

    What its owner may not decide, admins do.
    """
    if not request.agent.owner_id or owns(who, request.agent):
        return may_see(who, request)
    return request.group in who.groups or (who.sees_all and request.not_owner and not request.group)


def runs(who: Principal) -> RunQuerySet:
    """A group that a rule sent one request to does not see the rest of its run."""
    if who.is_agent:
        return Run.objects.filter(agent=who.agent)
    return Run.objects.all() if who.sees_all else Run.objects.filter(agent__in=agents(who))


def get_run(who: Principal, **which: object) -> Run:
    try:
        return runs(who).with_states().get(**which)
    except (Run.DoesNotExist, ValidationError):
        raise Refused("not_found", "There is no such run. Check the agent's name and the session.") from None


def may_speak_to(who: Principal, agent: Agent) -> bool:
    """A message can start work on the agent's machine, so where there is an owner it is theirs alone."""
    return who.has_role(Role.REVIEWER) and (owns(who, agent) if agent.owner_id else may_know(who, agent))


def may_stop(who: Principal, agent: Agent) -> bool:
    return who.sees_all or may_speak_to(who, agent)


def led_agents(who: Principal) -> QuerySet[Agent]:
    """Those that they may hold and see the rules of: their own, and those of the groups that they lead."""
    if who.sees_all or not who.has_role(Role.REVIEWER):
        return Agent.objects.all() if who.sees_all else Agent.objects.none()
    led = GroupLead.objects.filter(user=who.user.pk, group__in=sorted(who.group_ids)).values("group")
    return Agent.objects.filter(Q(owner=who.user.pk) | Q(owner=None, team__in=led))


def lessons(who: Principal) -> QuerySet[Lesson]:
    content = (f"request__{name}" for name in CONTENT_FIELDS)
    return (
        Lesson.objects.filter(visible(who, through="request__"))
        .select_related("agent", "request__agent")
        .defer(*content)
    )


def agent_names(who: Principal) -> list[str]:
    return list(agents(who).order_by("name").values_list("name", flat=True))


def holds(who: Principal) -> QuerySet[Hold]:
    """The holds on agents that a person may know of, and the one on all agents."""
    return Hold.objects.exclude(agent__in=_hidden_agents(who))


def correlation_ids(who: Principal) -> QuerySet[CorrelationId]:
    return CorrelationId.objects.filter(visible(who, through="request__"))


def screenshots(who: Principal) -> QuerySet[Screenshot]:
    return Screenshot.objects.filter(visible(who, through="request__"))


def notices(who: Principal) -> NoticeQuerySet:
    """What is owed or was sent to destinations, without what tells of another team's requests."""
    return Notice.objects.filter(visible(who, through="request__"))


# Entries of these types have no `agent`, but their data can name one.
_ABOUT_SETTINGS = Q(type__regex=r"^(agent|token|destination|policy|learning)\.")
# These tell of requests too: by a tool's name, a selector or a count. Without a name, they may be any team's.
_DRAWN_FROM_REQUESTS = Q(type__startswith="learning.") | Q(type="policy.changed", actor_name="safeguard")


def audit_entries(who: Principal) -> Q:
    """Matches the entries of the trail that a person may see."""
    hidden = sorted(_hidden_agents(who).values_list("name", flat=True))
    if not hidden:
        return Q()
    sent_to_them = Request.objects.filter(id=OuterRef("request"), group__in=sorted(who.groups))
    about_others = (_ABOUT_SETTINGS & _naming(hidden)) | (_DRAWN_FROM_REQUESTS & ~_naming(agent_names(who)))
    return (~Q(agent__in=hidden) | Q(Exists(sent_to_them))) & ~(Q(agent="") & about_others)


def _naming(names: Iterable[str]) -> Q:
    """Matches the entries whose data has one of these names as a whole word, and not as a key."""
    spelt = "|".join(re.escape(json.dumps(name)[1:-1]) for name in names)
    whole_word = rf'[^\w.@/+-]({spelt})(?!\.?[\w@/+-]|":)'
    return Q(data__regex=whole_word) if spelt else Q(pk__in=[])


def get_request(who: Principal, request_id: UUID | str) -> Request:
    """The request, whole. One that they may not see is as unknown as one that does not exist."""
    try:
        stored_id = Request._meta.pk.get_db_prep_value(UUID(str(request_id)), connection)
    except ValueError:
        stored_id = None
    for request in rows.select(Request, "WHERE id = %s", [stored_id]):
        if not who.is_agent:
            [request.agent] = rows.select(Agent, "WHERE id = %s", [request.agent_id])
        elif request.agent_id == who.agent.pk:
            request.agent = who.agent
        if may_see(who, request):
            return request
    raise Refused("not_found", "There is no request with this id. Check the id and the token.")


def earlier_versions(seen: RequestQuerySet, request: Request) -> list[Request]:
    """Those among `seen` that led to it, oldest first."""
    found = [request]
    while len(found) <= MOST_VERSIONS and (wanted := found[0].revises_id):
        if not (before := seen.filter(id=wanted).first()):
            break
        found.insert(0, before)
    return found[:-1]


def next_version(seen: RequestQuerySet, request: Request) -> Request | None:
    was_sent_back = request.status == Status.CHANGES_REQUESTED
    return seen.filter(revises=request).order_by("id").last() if was_sent_back else None


def grants(who: Principal) -> GrantQuerySet:
    """The grants that were given on requests which they may see."""
    return (
        Grant.objects.given().filter(Exists(requests(who).filter(id=OuterRef("request_id")))).with_requests()
    )


def get_grant(who: Principal, grant_id: UUID | str) -> Grant:
    try:
        return grants(who).get(id=grant_id)
    except (Grant.DoesNotExist, ValidationError):
        raise Refused("not_found", "There is no grant with this id.") from None


def decidable(who: Principal) -> Q:
    """Matches the requests that a reviewer may decide."""
    is_for_another = Q(not_owner=True, agent__in=Agent.objects.filter(owner=who.user.pk))
    return Q(group__in=["", *sorted(who.groups)]) & ~is_for_another


def refusal_to_decide(who: Principal, request: Request) -> Refused | None:
    """Why they may not decide the request; None if they may."""
    if not who.has_role(Role.REVIEWER):
        return Refused("forbidden", "Deciding needs the reviewer role. An admin can give it to you.")
    if not may_see(who, request):
        return Refused("forbidden", "Only the agent's owner or team may decide this request.")
    if request.group and request.group not in who.groups:
        return Refused("forbidden", f"Only members of the group “{request.group}” may decide this request.")
    if request.not_owner and owns(who, request.agent):
        return Refused("forbidden", "The policy asks for someone other than the agent's owner.")
    return None


def may_edit(who: Principal, request: Request) -> bool:
    """Nobody else's words run on an owner's machine. A call that is not read, such as a refund, runs none."""
    acts_on_the_machine = bool(request.effects or request.project)
    return not (request.agent.owner_id and acts_on_the_machine) or owns(who, request.agent)


def may_decide(who: Principal, request: Request) -> bool:
    return refusal_to_decide(who, request) is None


def possible_deciders(request: Request) -> Q:
    """Matches the users of whom `may_decide` is worth asking, so that nobody reads all people."""
    if request.group:
        return Q(groups__name=request.group)
    agent, admins = request.agent, Q(is_superuser=True)
    if agent.owner_id:
        return admins if request.not_owner else admins | Q(pk=agent.owner_id)
    return admins | Q(groups=agent.team_id) if agent.team_id else Q(is_active=True)


def deciders(waiting: Iterable[Request], *, among: QuerySet[User]) -> dict[Request, list[Principal]]:
    """For each request, by name, everybody whose decision it could be waiting for."""

    @cache
    def people(possible: Q) -> list[Principal]:
        return list(Principal.of_people(list(among.filter(possible).order_by("username"))).values())

    return {
        request: [
            each
            for each in people(possible_deciders(request))
            if each.name != request.first_approver and may_decide(each, request)
        ]
        for request in waiting
    }


def other_deciders(who: Principal, request: Request) -> list[Principal]:
    others = active_reviewers().exclude(username=who.name).select_related("availability")
    return deciders([request], among=others)[request]


def samples(found: RequestQuerySet, *more: str) -> dict[Request, int]:
    """An unsaved request for each set that the rules here treat alike, with the set's size.

    Those of a set also agree in the `more` columns.
    """
    columns = (*DECIDING_COLUMNS, *more)
    sets = list(found.order_by().values("agent_id", *columns).annotate(size=Count("urgency")))
    by_id = Agent.objects.select_related("team").in_bulk({each["agent_id"] for each in sets})
    return {
        Request(**{name: each[name] for name in columns}, agent=by_id[each["agent_id"]]): each["size"]
        for each in sets
    }

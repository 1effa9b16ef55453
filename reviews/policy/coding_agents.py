"""The choice "a coding agent": the server rates its calls, and its routine work goes through quietly."""

import glob

from audit.db.writing import write_transaction
from audit.trail import Actor
from reviews.errors import Refused
from reviews.models import PolicyVersion
from reviews.models.agents import JOINED_MARK
from reviews.policy import store
from reviews.triage.clauses import compiled
from reviews.triage.patterns import glob_matcher
from reviews.triage.schema import Policy, Rule
from reviews.triage.words import LETS_THROUGH

ROUTINE = Rule(
    name="routine work of coding agents",
    risk=("safe", "low"),
    effect=("read", "edit", "run", "commit"),
    then="auto",
)
JOINED = f"*{JOINED_MARK}*"  # the names of all agents that joined by a code


def is_coding(policy: Policy, name: str) -> bool:
    return compiled(policy).rates(name)


def pattern_for(policy: Policy, name: str) -> str:
    """The glob in `rate` that makes it a coding agent whatever is chosen for its name, if there is one."""
    globs = (each for each in policy.inspection.rate if each != glob.escape(name))
    return next((each for each in globs if glob_matcher(each)(name)), "")


def with_choice(policy: Policy, name: str, *, coding: bool) -> Policy:
    """The policy with that agent rated and in the routine rule, or in neither."""
    return _with_entry(policy, glob.escape(name), coding=coding)


def _with_entry(policy: Policy, entry: str, *, coding: bool, routine: Rule | None = ROUTINE) -> Policy:
    def listed(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*names, entry])) if coding else tuple(n for n in names if n != entry)

    rules = list(policy.rules)
    quiet = routine if coding and not thresholds_ask_about_routine(policy) else None
    place = next((n for n, rule in enumerate(rules) if rule.name == ROUTINE.name), None)
    if place is None:
        rules += [quiet.changed(agent=(entry,))] if quiet else []
    elif rules[place].agent and (quiet or not coding):
        agents = listed(rules[place].agent)
        rules[place : place + 1] = [rules[place].changed(agent=agents)] if agents else []  # none means any
    inspection = policy.inspection.changed(rate=listed(policy.inspection.rate))
    return policy.changed(rules=rules, inspection=inspection)


def note(name: str, *, coding: bool) -> str:
    subject = "each agent that joins" if name == JOINED else name
    return f"Made {subject} {'a coding' if coding else 'an ordinary'} agent"


def choose(name: str, *, coding: bool, by: Actor) -> None:
    """Save the choice as a version of the policy."""
    with write_transaction():
        policy = with_choice(store.current().policy, name, coding=coding)
        if not coding and (pattern := pattern_for(policy, name)):
            detail = f'The pattern "{pattern}" in the policy\'s `rate` covers {name}. Change it there.'
            raise Refused("conflict", detail)
        store.save(policy, by=by, note=note(name, coding=coding))


def cover_those_that_join(*, by: Actor) -> None:
    """Only the first join changes the policy, so none undoes what an admin has made of it since."""
    with write_transaction():
        if not _were_chosen([JOINED]):
            policy = _with_entry(store.current().policy, JOINED, coding=True)
            store.save(policy, by=by, note=note(JOINED, coding=True))


def keeping_coding_agents(older: Policy, in_force: Policy) -> Policy:
    """`older`, with the agents that were chosen to be coding agents, and still are, treated as now.

    A name that only a file or the Inspection page put into `rate` goes when a file leaves it out.
    """
    routine = next((rule for rule in in_force.rules if rule.name == ROUTINE.name), None)
    for entry in _were_chosen(
        [each for each in in_force.inspection.rate if each not in older.inspection.rate]
    ):
        is_quiet = routine is not None and entry in (routine.agent or (entry,))
        older = _with_entry(older, entry, coding=True, routine=routine if is_quiet else None)
    return older


def _were_chosen(entries: list[str]) -> list[str]:
    notes = {note(entry, coding=True): entry for entry in entries}
    saved = set(PolicyVersion.objects.filter(note__in=notes).values_list("note", flat=True))
    return [entry for words, entry in notes.items() if words in saved]


def thresholds_ask_about_routine(policy: Policy) -> bool:
    """Whether safe or low calls wait. If so, the routine rule would let through what admins want to see."""
    return any(policy.thresholds[risk] not in LETS_THROUGH for risk in ROUTINE.risk)

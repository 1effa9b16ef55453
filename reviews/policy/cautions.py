"""What an admin should be told about a valid policy, on the pages and by `hitl policy import`."""

from collections.abc import Iterator
from itertools import dropwhile

from reviews.inspection import Effect
from reviews.inspection.tools import is_known_by_name
from reviews.models import Agent, Request
from reviews.models.words import Kind
from reviews.policy import coding_agents, describe, unreachable
from reviews.text.names import spelt_as
from reviews.triage.patterns import glob_matcher
from reviews.triage.schema import Policy, Rule
from reviews.triage.words import LETS_THROUGH, strictness

_RECENT_CALLS = 2000


def about_rules(policy: Policy) -> list[str]:
    """A warning for each rule that will not do what it says."""
    rules = [rule for rule in policy.rules if rule.enabled]
    recent = _recent_calls() if any(rule.tool for rule in rules) else set()
    floors = [warning for rule in rules for warning in _overridden(policy, rule, recent)]
    commas = [
        f'Rule "{rule.name}" takes "{name}" for one name. To mean several, list each by itself.'
        for rule in rules
        for name in (*rule.agent, *rule.tool, *rule.capability, *rule.project, *rule.operation, *rule.range)
        if "," in name and "[" not in name
    ]
    routine = [
        f'Rule "{rule.name}" lets safe and low calls through, though the thresholds ask a person about such '
        "calls. Switch it off to be asked."
        for rule in rules
        if rule.name == coding_agents.ROUTINE.name
        and rule.then in LETS_THROUGH
        and coding_agents.thresholds_ask_about_routine(policy)
    ]
    ownerless = [
        f'Rule "{rule.name}" asks for someone other than the owner, but holds only for agents that have none.'
        for rule in rules
        if rule.not_owner and rule.owned is False
    ]
    found = [*unreachable.warnings(policy), *floors, *commas, *ownerless, *_miscased_agents(rules)]
    return [*found, *routine, *_below_the_routine(rules)]


def _below_the_routine(rules: list[Rule]) -> Iterator[str]:
    """The server adds that rule last, so a rule that is appended to an exported file lands below it."""
    routine = coding_agents.ROUTINE
    for rule in dropwhile(lambda each: each.name != routine.name or each.then not in LETS_THROUGH, rules):
        shares = all(
            not mine or set(mine) & set(theirs)
            for mine, theirs in ((rule.risk, routine.risk), (rule.effect, routine.effect))
        )
        names_theirs = not rule.tool or any("*" in tool or is_known_by_name(tool) for tool in rule.tool)
        if rule.then not in LETS_THROUGH and shares and names_theirs and not rule.capability:
            yield f'Rule "{rule.name}" holds no routine call: "{routine.name}" comes first. Move it up.'


def _miscased_agents(rules: list[Rule]) -> Iterator[str]:
    agents = list(Agent.objects.values_list("name", flat=True))
    for rule in rules:
        for name in rule.agent:
            if (meant := spelt_as(name, agents)) != name:
                yield f'Rule "{rule.name}" misses the agent {meant}: it says "{name}", and case counts.'


def safeguards_lost(before: Policy, after: Policy) -> list[str]:
    """What made calls wait or refused them before, and is gone, changed or looser after."""
    kept = [rule for rule in after.rules if rule.enabled]
    names = {rule.name for rule in kept}
    lost = [
        f"This {'changes' if rule.name in names else 'takes away'} the rule "
        f'"{rule.name}", under which a call {describe.MEANINGS[rule.then]}.'
        for rule in before.rules
        if rule.enabled and rule.then not in LETS_THROUGH and rule not in kept
    ]
    for line, old, new in (
        ("threshold for {} risk", before.thresholds, after.thresholds),
        ("capability {}", before.capabilities, after.capabilities),
    ):
        lost += [
            f"This loosens the {line.format(word)} from {was} to {new.get(word, 'auto')}."
            for word, was in old.items()
            if was not in LETS_THROUGH and strictness(new.get(word, "auto")) < strictness(was)
        ]
    if before.inspection.ignore_ratings and not after.inspection.ignore_ratings:
        lost.append(
            "With this, a coding agent's own rating can let a call through that the server cannot read."
        )
    lost += [
        f"With this, what cannot be read is left to the own checks of {agents}."
        for agents in after.inspection.own_checks
        if agents not in before.inspection.own_checks
    ]
    if before.inspection.raises and not after.inspection.raises:
        lost.append("With this, what a call does no longer raises its risk.")
    if after.inspection.ask_while_away and not before.inspection.ask_while_away:
        lost.append("With this, a coding agent's user decides its calls alone while the server is away.")
    if after.inspection.owners_teach and not before.inspection.owners_teach:
        lost.append("With this, what an owner teaches their agent holds without an admin's yes.")
    if before.joining_needs_admin and not after.joining_needs_admin:
        lost.append("With this, any reviewer can connect a machine without an admin's yes.")
    return lost


def _overridden(policy: Policy, rule: Rule, recent: set[tuple[str, str, str, str]]) -> Iterator[str]:
    """The floors that the rule names, or else one that all the recent calls of its tools ran into."""

    def floor(risk: str, capability: str) -> str:
        least = policy.capabilities.get(capability, "review" if capability == "captcha" else "auto")
        if risk == "critical" and strictness(rule.then) < strictness("review"):
            return "critical risk always gets at least review"
        if strictness(rule.then) < strictness(least):
            return f"the capability {capability} always gets at least {least}"
        return ""

    named = [floor(risk, "") for risk in rule.risk] + [floor("", word) for word in rule.capability]
    if Effect.DESTROY in rule.effect and policy.inspection.raises and floor("critical", ""):
        named.append("a call that destroys is critical, and always gets at least review")
    if any(named):
        yield f'Rule "{rule.name}" says {rule.then}, but {", and ".join(filter(None, named))}.'
    elif rule.tool:
        agent_fits, tool_fits = glob_matcher(*rule.agent or ("*",)), glob_matcher(*rule.tool)
        met = {
            floor(risk, capability)
            for agent, tool, risk, capability in recent
            if tool_fits(tool)
            and agent_fits(agent)
            and risk in (rule.risk or (risk,))
            and capability in (rule.capability or (capability,))
        }
        if met and all(met):
            yield (
                f'Rule "{rule.name}" says {rule.then}, but every recent call of its tools '
                f"was held to more: {', and '.join(sorted(met))}."
            )


def _recent_calls() -> set[tuple[str, str, str, str]]:
    newest = Request.objects.filter(kind=Kind.ACTION).order_by("-id")
    calls = newest.values_list("agent__name", "tool", "policy_risk", "risk", "capability")[:_RECENT_CALLS]
    return {(agent, tool, went_by or risk, capability) for agent, tool, went_by, risk, capability in calls}

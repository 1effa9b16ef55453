"""Where a new rule goes, so that it does what its author expects."""

from reviews.policy.coding_agents import ROUTINE
from reviews.policy.describe import guards
from reviews.triage.schema import Policy, Rule
from reviews.triage.words import LETS_THROUGH, strictness


def place_for(rule: Rule, policy: Policy) -> int:
    """Last, but above the routine rule and those that allow an operation, which would take its calls.

    One that protects a folder goes above every looser rule.
    """
    place = len(policy.rules)
    if place and policy.rules[-1].name == ROUTINE.name:
        place -= 1
    while place and not _allows_an_operation(rule) and _allows_an_operation(policy.rules[place - 1]):
        place -= 1
    if any(guards(rule, condition) for condition in rule.when):
        is_looser = [strictness(other.then) < strictness(rule.then) for other in policy.rules[:place]]
        return is_looser.index(True) if any(is_looser) else place
    return place


def _allows_an_operation(rule: Rule) -> bool:
    return bool(rule.operation) and rule.then in LETS_THROUGH

"""Telling whether two learned rules could take the same call."""

from learning.core.families import family_named
from reviews.inspection import Effect
from reviews.triage.schema import Condition, Learned, SortOfCall


def overlap(one: Learned, other: Learned) -> bool:
    """Whether a call might fit both. Suspending one of two such rules would not stop that call."""
    if one.risk and other.risk and set(one.risk).isdisjoint(other.risk):
        return False
    if not share_a_sort(one, other.does) or not share_a_sort(other, one.does):
        return False
    if _needs_what_is_new_to(one, other) or _needs_what_is_new_to(other, one):
        return False
    return not any(_exclude(a, b) or _exclude(b, a) for a in one.when for b in other.when if a.arg == b.arg)


def share_a_sort(rule: Learned, does: SortOfCall | None) -> bool:
    if does is None:
        return True
    if rule.does:
        return _sorts_overlap(rule.does, does)
    lists_commands = any(each.op == "shell_only" for each in rule.when)  # as the first release learned
    return does.effect == Effect.READ or not lists_commands


def _sorts_overlap(one: SortOfCall, other: SortOfCall) -> bool:
    if family_named(one) != family_named(other) or set(one.sorts).isdisjoint(other.sorts):
        return False
    return not (one.targets and other.targets and set(one.targets).isdisjoint(other.targets))


def _needs_what_is_new_to(one: Learned, other: Learned) -> bool:
    known = {path for path, _ in other.arguments}
    return other.guarded and any(condition.arg not in known for condition in one.when)


def _exclude(one: Condition, other: Condition) -> bool:
    if (one.op, other.op) == ("<=", ">="):
        return bool(one.value < other.value)
    return one.op == other.op == "in" and set(one.value).isdisjoint(other.value)

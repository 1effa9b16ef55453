"""Drawing a rule's conditions around what people approved, and no wider."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from learning.core import commands
from learning.core.arguments import Scalar, is_number, is_quotable
from learning.core.counting import wilson_lower
from learning.core.verdicts import Outcome, Verdict
from reviews.policy.conditions import compile_condition, type_of
from reviews.policy.schema import Condition, Learned

When = tuple[Condition, ...]

MOST_ARGUMENTS = 16  # a longer rule is one that nobody would read
MOST_CHOICES = 12
MOST_LISTED = 50
# Among many rare values some have a clean record by luck, so a value must recur before it is picked out.
LEAST_PER_CHOICE = 5

_ONLY_READ_ONLY = "It runs what it is given, so only read-only shell commands can be let through."
_UNBOUNDABLE = "Its calls hold numbers that no rule can keep within the approved range."


class Unsuitable(Exception):
    """No rule could stay within what was seen. The message tells people why."""


def outlines(tool: str, verdicts: Sequence[Verdict], siblings: Sequence[Learned]) -> list[When]:
    """Sets of conditions worth weighing, widest first. `siblings` already let some of the tool through."""
    argument = commands.command_argument(tool, verdicts)
    if argument is not None:
        found = list(_shell_outlines(verdicts, argument, siblings))
    else:
        parts = [part for pool in _pools(verdicts, siblings) for part in (pool, *_clean_parts(pool))]
        found = [when for part in parts if (when := _around(_approved(part))) is not None]
    if not found:
        raise Unsuitable(_UNBOUNDABLE if argument is None else _ONLY_READ_ONLY)
    return found


def overlap(one: Learned, other: Learned) -> bool:
    """Whether a call might fit both. Suspending one of two such rules would not stop that call."""
    if one.risk and other.risk and set(one.risk).isdisjoint(other.risk):
        return False
    return not any(_exclude(a, b) or _exclude(b, a) for a in one.when for b in other.when if a.arg == b.arg)


def _exclude(one: Condition, other: Condition) -> bool:
    if (one.op, other.op) == ("<=", ">="):
        return bool(one.value < other.value)
    return one.op == other.op and one.op in ("in", "shell_only") and set(one.value).isdisjoint(other.value)


def _approved(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.outcome is Outcome.UNTOUCHED]


def _pools(verdicts: Sequence[Verdict], siblings: Sequence[Learned]) -> list[list[Verdict]]:
    """Split by the side on which each call falls outside each sibling, so that no rule spans one."""
    tests = [[compile_condition(each.arg, each.op, each.value) for each in rule.when] for rule in siblings]
    pools = defaultdict(list)
    for verdict in verdicts:
        args = verdict.call.args
        sides = tuple(next((n for n, test in enumerate(rule) if not test(args)), None) for rule in tests)
        pools[sides].append(verdict)
    return list(pools.values())


def _columns(verdicts: Iterable[Verdict]) -> dict[str, list[tuple[Scalar, Verdict]]]:
    columns = defaultdict(list)
    for verdict in verdicts:
        for path, value in verdict.arguments.values.items():
            columns[path].append((value, verdict))
    return dict(sorted(columns.items()))


def _clean_parts(verdicts: list[Verdict]) -> Iterator[list[Verdict]]:
    """For each argument, the part with the best record: up to a number, from a number, or some values."""
    if not any(verdict.failed for verdict in verdicts):
        return
    columns = sorted(_columns(verdicts).items(), key=lambda column: -len(column[1]))
    for path, column in columns[:MOST_ARGUMENTS]:
        numbers = [(value, v) for value, v in column if is_number(value) and path in v.arguments.quantities]
        if numbers:
            numbers.sort(key=lambda pair: pair[0])
            yield _best_run(numbers)
            yield _best_run(numbers[::-1])
            continue
        by_value = defaultdict(list)
        for value, verdict in column:
            by_value[type_of(value), value].append(verdict)
        clean = [same for same in by_value.values() if not any(verdict.failed for verdict in same)]
        if len(by_value) <= MOST_CHOICES:
            yield [verdict for same in clean if len(same) >= LEAST_PER_CHOICE for verdict in same]


def _best_run(ordered: Sequence[tuple[int | float, Verdict]]) -> list[Verdict]:
    """The leading calls with the highest lower bound."""
    best, length, seen, approved = 0.0, 0, 0, 0
    for _, same in groupby(ordered, key=lambda pair: pair[0]):
        for _, verdict in same:
            seen += 1
            approved += not verdict.failed
        if (bound := wilson_lower(approved, seen)) > best:
            best, length = bound, seen
    return [verdict for _, verdict in ordered[:length]]


def _around(approved: list[Verdict], *, command: str | None = None) -> When | None:
    """Each number held to its range, and each argument that takes few values held to those."""
    if not approved or any(verdict.arguments.beyond_rules for verdict in approved):
        return None
    bounds: list[Condition] = []
    choices: list[Condition] = []
    for path, column in _columns(approved).items():
        always = len(column) == len(approved)
        # A shell's optional time-out cannot make a read-only command write.
        if command is not None and (path == command or not always):
            continue
        amounts = [value for value, verdict in column if path in verdict.arguments.quantities]
        if numbers := [value for value in amounts if is_number(value)]:
            bounds.append(Condition(arg=path, op=">=", value=min(numbers)))
            bounds.append(Condition(arg=path, op="<=", value=max(numbers)))
        elif 2 * len(amounts) > len(column):  # numbers sent as text cannot be compared, only listed
            if not (listed := _distinct(filter(is_quotable, amounts))):
                return None
            bounds.append(_one_of(path, listed[:MOST_LISTED]))
        elif always and command is None:
            values = _distinct(value for value, _ in column)
            if len(values) <= min(MOST_CHOICES, len(column) / LEAST_PER_CHOICE) and all(
                map(is_quotable, values)
            ):
                choices.append(_one_of(path, values))
    if len(bounds) > 2 * MOST_ARGUMENTS:
        return None
    return (*bounds, *choices[:MOST_ARGUMENTS])


def _distinct(values: Iterable[Scalar]) -> list[Scalar]:
    """Commonest first; true is not 1."""
    return [value for (_, value), _ in Counter((type_of(value), value) for value in values).most_common()]


def _one_of(path: str, values: list[Scalar]) -> Condition:
    return Condition(arg=path, op="in", value=sorted(values, key=str))


def _shell_outlines(
    verdicts: Sequence[Verdict], argument: str, siblings: Sequence[Learned]
) -> Iterator[When]:
    used = {verdict: commands.prefixes_in(verdict, argument) for verdict in verdicts}
    taken = {
        prefix for rule in siblings for each in rule.when if each.op == "shell_only" for prefix in each.value
    }
    doubtful = {prefix for verdict in verdicts if verdict.failed for prefix in used[verdict]}
    for left_out in (taken, taken | doubtful):
        approved = [v for v in _approved(verdicts) if used[v] and used[v].isdisjoint(left_out)]
        if (others := _around(approved, command=argument)) is not None:
            prefixes = sorted({prefix for verdict in approved for prefix in used[verdict]})
            yield (Condition(arg=argument, op="shell_only", value=prefixes), *others)

"""Drawing a rule's conditions around what people approved, and no wider."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from learning.core.arguments import Scalar, is_identifier, is_number, is_quotable
from learning.core.commands import runs_what_it_is_given
from learning.core.counting import LEAST_PER_CHOICE, wilson_lower
from learning.core.families import Family, judged_by_inspection
from learning.core.judgements import Judgement, Outcome
from learning.core.overlap import share_a_sort
from reviews.inspection import Effect
from reviews.inspection.calls import METADATA_ARGUMENTS
from reviews.text.masking.names import is_secret_name
from reviews.triage import sorts
from reviews.triage.conditions import Judge, compile_condition, type_of
from reviews.triage.schema import Condition, Learned, Policy, SortOfCall

When = tuple[Condition, ...]

MOST_ARGUMENTS = 16  # a longer rule is one that nobody would read
MOST_CHOICES = 12
MOST_LISTED = 50
MOST_NAMED = 200  # arguments, each with a type

_CANNOT_BE_READ = "It runs what it is given, and the server cannot read it. Declare what sort of tool it is."
_UNBOUNDABLE = "Its calls hold numbers that no rule can keep within the approved range."


class Unsuitable(Exception):
    """No rule could stay within what was seen. The message tells people why."""


@dataclass(frozen=True)
class Outline:
    """What a rule would name."""

    when: When
    arguments: tuple[tuple[str, str], ...]
    does: SortOfCall | None

    def covered(self, policy: Policy, judgements: Sequence[Judgement]) -> list[Judgement]:
        """As `sorts.covers` and the conditions would have it, from what each judgement has worked out once.

        An unread call is taken to be covered unless what it does rules that out.
        """
        named = set(self.arguments)
        found = [
            each
            for each in judgements
            if not each.is_unread
            and each.arguments.shapes is not None
            and each.arguments.shapes <= named
            and (not self.does or sorts.fits(self.does, each.call))
        ]
        for condition in self.when:
            test = compile_condition(condition.arg, condition.op, condition.value)
            found = [judgement for judgement in found if test(judgement.call)]
        return found + [
            each
            for each in judgements
            if each.is_unread and (not each.call.is_read or sorts.fits(self.does, each.call))
        ]


def outlines(
    policy: Policy,
    judgements: Sequence[Judgement],
    siblings: Sequence[Learned],
    family: Family | None,
) -> list[Outline]:
    """Those worth weighing, widest first. `siblings` already let some of the tool through."""
    judgements = [judgement for judgement in judgements if not judgement.is_unread]
    if family is None and runs_what_it_is_given(judgements):
        raise Unsuitable(_CANNOT_BE_READ)
    found = []
    for does in family.candidate_scopes(siblings) if family else [None]:
        within = [each for each in judgements if not does or sorts.fits(does, each.call)]
        rivals = [rule for rule in siblings if share_a_sort(rule, does)]
        for pool, new_text in _pools(within, rivals):
            for approved in map(_approved, (pool, *_clean_parts(pool))):
                if outline := _outline(approved, does, new_text):
                    found.append(outline)
    if not found:
        raise Unsuitable(_UNBOUNDABLE)
    return found


def _outline(approved: list[Judgement], does: SortOfCall | None, new_text: str) -> Outline | None:
    approved = [judgement for judgement in approved if judgement.arguments.shapes is not None]
    if not approved:
        return None
    only_reads = does is not None and does.effect == Effect.READ  # no offset or limit can make it write
    when = () if only_reads else _around(approved, free=judged_by_inspection(approved[0].call))
    if when is None:
        return None
    bounded = {condition.arg for condition in when}
    if new_text and new_text not in bounded:
        when += (Condition(arg=new_text, op="glob", value="*"),)  # keeps it apart from its sibling

    def may_be_a_number(path: str) -> bool:
        is_aside = does is not None and path in METADATA_ARGUMENTS
        is_no_amount = path.endswith("#") or is_identifier(path) or is_secret_name(path.rpartition(".")[2])
        return only_reads or is_aside or is_no_amount or path in bounded

    shapes = {shape for judgement in approved for shape in judgement.arguments.shapes or ()}
    named = sorted((path, form) for path, form in shapes if form != "number" or may_be_a_number(path))
    return Outline(when, tuple(named), does) if len(named) <= MOST_NAMED else None


def _approved(judgements: Iterable[Judgement]) -> list[Judgement]:
    return [judgement for judgement in judgements if judgement.outcome is Outcome.UNTOUCHED]


def _pools(judgements: Sequence[Judgement], siblings: Sequence[Learned]) -> list[tuple[list[Judgement], str]]:
    """Split by the side on which each call falls outside each sibling, so that no rule spans one.

    With each pool comes the text argument that alone puts it outside a sibling, if there is one.
    """
    tests = [[compile_condition(each.arg, each.op, each.value) for each in rule.when] for rule in siblings]
    known = [{path for path, _ in rule.arguments} if rule.guarded else None for rule in siblings]

    def side(judgement: Judgement, rule: list[Judge], paths: set[str] | None) -> int | str:
        unmet = (n for n, test in enumerate(rule) if not test(judgement.call))
        return next(
            unmet, "" if paths is None else min(judgement.arguments.values.keys() - paths, default="")
        )

    pools = defaultdict(list)
    for judgement in judgements:
        pools[tuple(side(judgement, *each) for each in zip(tests, known, strict=True))].append(judgement)

    def new_text(sides: tuple[int | str, ...], judgement: Judgement) -> str:
        values = judgement.arguments.values
        return next(
            (each for each in sides if isinstance(each, str) and isinstance(values.get(each), str)), ""
        )

    return [(pool, new_text(sides, pool[0])) for sides, pool in pools.items()]


def _columns(judgements: Iterable[Judgement]) -> dict[str, list[tuple[Scalar, Judgement]]]:
    columns = defaultdict(list)
    for judgement in judgements:
        for path, value in judgement.arguments.values.items():
            columns[path].append((value, judgement))
    return dict(sorted(columns.items()))


def _clean_parts(judgements: list[Judgement]) -> Iterator[list[Judgement]]:
    """For each argument, the part with the best record: up to a number, from a number, or some values."""
    if not any(judgement.failed for judgement in judgements):
        return
    columns = sorted(_columns(judgements).items(), key=lambda column: -len(column[1]))
    for path, column in columns[:MOST_ARGUMENTS]:
        numbers = [(value, v) for value, v in column if is_number(value) and path in v.arguments.quantities]
        if numbers:
            numbers.sort(key=lambda pair: pair[0])
            yield _best_run(numbers)
            yield _best_run(numbers[::-1])
            continue
        by_value = defaultdict(list)
        for value, judgement in column:
            by_value[type_of(value), value].append(judgement)
        clean = [same for same in by_value.values() if not any(judgement.failed for judgement in same)]
        if len(by_value) <= MOST_CHOICES:
            yield [judgement for same in clean if len(same) >= LEAST_PER_CHOICE for judgement in same]


def _best_run(ordered: Sequence[tuple[int | float, Judgement]]) -> list[Judgement]:
    """The leading calls with the highest lower bound."""
    best, length, seen, approved = 0.0, 0, 0, 0
    for _, same in groupby(ordered, key=lambda pair: pair[0]):
        for _, judgement in same:
            seen += 1
            approved += not judgement.failed
        if (bound := wilson_lower(approved, seen)) > best:
            best, length = bound, seen
    return [judgement for _, judgement in ordered[:length]]


def _around(approved: list[Judgement], *, free: Container[str]) -> When | None:
    """Each number held to its range, and each argument that takes few values held to those."""
    if any(judgement.arguments.beyond_rules for judgement in approved):
        return None
    bounds: list[Condition] = []
    choices: list[Condition] = []
    for path, column in _columns(approved).items():
        always = len(column) == len(approved)
        if path in free:
            continue
        amounts = [value for value, judgement in column if path in judgement.arguments.quantities]
        if numbers := [value for value in amounts if is_number(value)]:
            bounds.append(Condition(arg=path, op=">=", value=min(numbers)))
            bounds.append(Condition(arg=path, op="<=", value=max(numbers)))
        elif 2 * len(amounts) > len(column):  # numbers sent as text cannot be compared, only listed
            if not (listed := _distinct(filter(is_quotable, amounts))):
                return None
            bounds.append(_one_of(path, listed[:MOST_LISTED]))
        elif always:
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

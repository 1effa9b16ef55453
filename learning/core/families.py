"""Grouping the calls of a tool that inspection reads by what needed a person in them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from learning.core.counting import LEAST_PER_CHOICE
from learning.core.judgements import Judgement, Outcome
from reviews.inspection import Effect, Finding
from reviews.inspection.calls import METADATA_ARGUMENTS
from reviews.inspection.effects import GRAVITY
from reviews.text import exact_json
from reviews.text.marks import one_line
from reviews.triage import sorts
from reviews.triage.calls import Call
from reviews.triage.grant_terms import parts_needing_a_person
from reviews.triage.schema import Learned, Policy, SortOfCall

MOST_TARGETS_LISTED = 5  # with more different ones than this, a rule is offered for their whole range
_MOST_LISTED = 50

Key = tuple[str, ...]


def _key(effect: str, sort: str, place: str, scope: str) -> Key:
    """All reading is one family, because a line seldom reads with one program alone."""
    return (str(effect),) if effect == Effect.READ else (str(effect), sort, place, scope)


def _places_of(findings: Iterable[Finding]) -> set[Key]:
    """A rule names either targets or their range."""
    return {
        _key(f.effect, f.operation, place, f.scope)
        for f in findings
        for place in (f.target, sorts.range_of(f) or f.target)
    }


def family_named(does: SortOfCall | None) -> Key:
    return _key(does.effect, does.sorts[0], does.range or does.targets[0], does.scope) if does else ()


@dataclass
class Family:
    """The calls that needed a person for one sort of thing, each with the findings that did."""

    parts: dict[Judgement, list[Finding]] = field(default_factory=dict)

    @property
    def judgements(self) -> list[Judgement]:
        return list(self.parts)

    @property
    def name(self) -> str:
        does = self._around(self.judgements)
        return "reading" if does.effect == Effect.READ else one_line(str(does), 255)

    def may_hold(self, unread: Judgement) -> bool:
        """Whether a call whose arguments were not read could be of this family."""
        return not unread.call.is_read or not self._places.isdisjoint(_places_of(unread.call.findings))

    @cached_property
    def _places(self) -> set[Key]:
        return _places_of(part for parts in self.parts.values() for part in parts)

    def candidate_scopes(self, siblings: Sequence[Learned]) -> Iterator[SortOfCall]:
        """What a rule could name: all that was approved, and the recurring targets that never failed."""
        approved = [judgement for judgement in self.parts if judgement.outcome is Outcome.UNTOUCHED]
        taken = {sort for rule in siblings for sort in _programs_that_read(rule)}
        approved = [
            each for each in approved if taken.isdisjoint(part.operation for part in self.parts[each])
        ]
        doubtful = {
            (part.operation, part.target) for each in self.parts if each.failed for part in self.parts[each]
        }
        seen = Counter((part.operation, part.target) for each in approved for part in self.parts[each])
        trusted = {pair for pair, count in seen.items() if count >= LEAST_PER_CHOICE} - doubtful
        clean = [
            v for v in approved if trusted.issuperset((part.operation, part.target) for part in self.parts[v])
        ]
        drawn = [self._around(approved)] if approved else []
        drawn += [self._around(clean, listed=True)] if clean else []
        yield from dict.fromkeys(drawn)

    def _around(self, judgements: Sequence[Judgement], *, listed: bool = False) -> SortOfCall:
        parts = [part for judgement in judgements for part in self.parts[judgement]]
        first, targets = parts[0], Counter(part.target for part in parts)
        reads, whole_range = first.effect == Effect.READ, sorts.range_of(first)
        if whole_range and len(targets) > MOST_TARGETS_LISTED and not listed:
            targets.clear()
        options = {
            option
            for each in ([] if reads else judgements)
            for option in sorts.options_of(each.call, [first.operation])
            if _is_quotable(option, each)
        }
        definitions = {part.definition for part in parts}
        return SortOfCall(
            effect=first.effect.value,
            sorts=sorted({part.operation for part in parts}),
            range=whole_range,
            targets=sorted(target for target, _ in targets.most_common(_MOST_LISTED)),
            scope="" if reads else first.scope,
            options=sorted(options),
            definitions=sorted(definitions) if any(definitions) else (),
            beside=sorted(
                {f.effect.value for v in judgements for f in v.call.findings} - {first.effect.value}
            ),
        )


def families_in(policy: Policy, judgements: Sequence[Judgement]) -> list[Family]:
    """The judgements, grouped by family.

    A call that needed a person for two sorts of thing is of no family: no one rule would cover it.
    """
    families: dict[Key, Family] = {}
    for judgement in judgements:
        call = judgement.call
        if not call.is_read or not sorts.is_learnable(call):
            continue
        needed = parts_needing_a_person(policy, call)
        # Where even reading waits, `make | tail` is still a run of make.
        needed = [finding for finding in needed if finding.effect != Effect.READ] or needed
        keys = {_key(f.effect, f.operation, sorts.range_of(f) or f.target, f.scope) for f in needed}
        if len(keys) == 1 and GRAVITY[needed[0].effect] == GRAVITY[call.findings[0].effect]:
            families.setdefault(keys.pop(), Family()).parts[judgement] = needed
    return [families[key] for key in sorted(families)]


def judged_by_inspection(call: Call) -> Collection[str]:
    """The arguments that need no condition: the one that was read, and those that change nothing."""
    return {*METADATA_ARGUMENTS, call.inspection.argument} if call.inspection and call.is_read else ()


def _programs_that_read(rule: Learned) -> Sequence[str]:
    does = rule.does
    return does.sorts if does and does.effect == Effect.READ and not does.targets else ()


def _is_quotable(option: str, judgement: Judgement) -> bool:
    """Only what people saw: `-pHunter2` holds a password."""
    return len(option) <= 64 and option.isprintable() and option in exact_json.dumps(judgement.shown)

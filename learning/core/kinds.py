"""Grouping the calls of a tool that inspection reads by what needed a person in them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from learning.core.counting import LEAST_PER_CHOICE
from learning.core.verdicts import Outcome, Verdict
from reviews.inspection import Effect, Finding
from reviews.inspection.calls import ASIDES
from reviews.inspection.effects import GRAVITY
from reviews.inspection.tools import recognise
from reviews.policy import sorts
from reviews.policy.calls import Call
from reviews.policy.grant_terms import parts_needing_a_person
from reviews.policy.schema import Learned, Policy, SortOfCall
from reviews.text import exact_json
from reviews.text.marks import one_line

MOST_TARGETS_LISTED = 5  # with more different ones than this, a rule is offered for their whole range
_MOST_LISTED = 50

Key = tuple[str, ...]


def _key(effect: str, sort: str, place: str, scope: str) -> Key:
    """All reading is one kind, because a line seldom reads with one program alone."""
    return (str(effect),) if effect == Effect.READ else (str(effect), sort, place, scope)


def _places_of(findings: Iterable[Finding]) -> set[Key]:
    """A rule names either targets or their range."""
    return {
        _key(f.effect, f.sort, place, f.scope)
        for f in findings
        for place in (f.target, sorts.range_of(f) or f.target)
    }


def kind_named(does: SortOfCall | None) -> Key:
    return _key(does.effect, does.sorts[0], does.range or does.targets[0], does.scope) if does else ()


@dataclass
class Kind:
    """The calls that needed a person for one sort of thing, each with the findings that did."""

    parts: dict[Verdict, list[Finding]] = field(default_factory=dict)

    @property
    def verdicts(self) -> list[Verdict]:
        return list(self.parts)

    @property
    def name(self) -> str:
        does = self._around(self.verdicts)
        return "reading" if does.effect == Effect.READ else one_line(str(does), 255)

    def may_hold(self, unread: Verdict) -> bool:
        """Whether a call whose arguments were not read could be of this kind."""
        return not unread.call.findings or not self._places.isdisjoint(_places_of(unread.call.findings))

    @cached_property
    def _places(self) -> set[Key]:
        return _places_of(part for parts in self.parts.values() for part in parts)

    def drawings(self, policy: Policy, siblings: Sequence[Learned]) -> Iterator[SortOfCall]:
        """What a rule could name: all that was approved, and the recurring targets that never failed."""
        approved = [verdict for verdict in self.parts if verdict.outcome is Outcome.UNTOUCHED]
        taken = {sort for rule in siblings for sort in _programs_that_read(rule)}
        approved = [each for each in approved if taken.isdisjoint(part.sort for part in self.parts[each])]
        doubtful = {
            (part.sort, part.target) for each in self.parts if each.failed for part in self.parts[each]
        }
        seen = Counter((part.sort, part.target) for each in approved for part in self.parts[each])
        trusted = {pair for pair, count in seen.items() if count >= LEAST_PER_CHOICE} - doubtful
        clean = [
            v for v in approved if trusted.issuperset((part.sort, part.target) for part in self.parts[v])
        ]
        drawn = [self._around(approved, policy)] if approved else []
        drawn += [self._around(clean, policy, listed=True)] if clean else []
        yield from dict.fromkeys(drawn)

    def _around(
        self, verdicts: Sequence[Verdict], policy: Policy | None = None, *, listed: bool = False
    ) -> SortOfCall:
        parts = [part for verdict in verdicts for part in self.parts[verdict]]
        first, targets = parts[0], Counter(part.target for part in parts)
        reads, whole_range = first.effect == Effect.READ, sorts.range_of(first)
        if whole_range and len(targets) > MOST_TARGETS_LISTED and not listed:
            targets.clear()
        options: set[str] = set()
        if policy and not reads:
            for verdict in verdicts:
                options |= {
                    each for each in _options(policy, verdict, first.sort) if _is_quotable(each, verdict)
                }
        return SortOfCall(
            effect=first.effect.value,
            sorts=sorted({part.sort for part in parts}),
            range=whole_range,
            targets=sorted(target for target, _ in targets.most_common(_MOST_LISTED)),
            scope="" if reads else first.scope,
            options=sorted(options),
            beside=sorted({f.effect.value for v in verdicts for f in v.call.findings} - {first.effect.value}),
        )


def kinds_in(policy: Policy, verdicts: Sequence[Verdict]) -> list[Kind]:
    """The verdicts, grouped by kind.

    A call that needed a person for two sorts of thing is of no kind: no one rule would cover it.
    """
    kinds: dict[Key, Kind] = {}
    for verdict in verdicts:
        call = verdict.call
        if not call.findings or not sorts.is_learnable(call):
            continue
        needed = parts_needing_a_person(policy, call)
        # Where even reading waits, `make | tail` is still a run of make.
        needed = [finding for finding in needed if finding.effect != Effect.READ] or needed
        keys = {_key(f.effect, f.sort, sorts.range_of(f) or f.target, f.scope) for f in needed}
        if len(keys) == 1 and GRAVITY[needed[0].effect] == GRAVITY[call.findings[0].effect]:
            kinds.setdefault(keys.pop(), Kind()).parts[verdict] = needed
    return [kinds[key] for key in sorted(kinds)]


def fits(policy: Policy, does: SortOfCall, verdict: Verdict) -> bool:
    return sorts.findings_fit(does, verdict.call) and (
        does.effect == Effect.READ or _options(policy, verdict, does.sorts[0]).issubset(does.options)
    )


def overlap(one: SortOfCall, other: SortOfCall) -> bool:
    if kind_named(one) != kind_named(other) or set(one.sorts).isdisjoint(other.sorts):
        return False
    return not (one.targets and other.targets and set(one.targets).isdisjoint(other.targets))


def judged_by_inspection(call: Call) -> Collection[str]:
    """The arguments that need no condition: the one that was read, and those that change nothing."""
    if not call.findings:
        return ()
    recognised = recognise(call.tool, call.args, {})
    return {*ASIDES, recognised.argument} if recognised else ASIDES


def _programs_that_read(rule: Learned) -> Sequence[str]:
    does = rule.does
    return does.sorts if does and does.effect == Effect.READ and not does.targets else ()


def _options(policy: Policy, verdict: Verdict, sort: str) -> set[str]:
    """The options that the call gives this program.

    Found once a verdict, since it takes reading the call again.
    """
    if sort not in verdict.options:
        verdict.options[sort] = sorts.options_of(policy, verdict.call, [sort])
    return verdict.options[sort]


def _is_quotable(option: str, verdict: Verdict) -> bool:
    """Only what people saw: `-pHunter2` holds a password."""
    return len(option) <= 64 and option.isprintable() and option in exact_json.dumps(verdict.shown)

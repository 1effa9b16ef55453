"""What a call gets under a policy, and why. Pure: no database, no clock, no randomness."""

import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from reviews.models.words import LETS_THROUGH, strictness
from reviews.policy.conditions import compile_condition, what_was_sent
from reviews.policy.patterns import Matcher, glob_matcher
from reviews.policy.schema import Condition, Learned, Policy, Rule


@dataclass(frozen=True)
class Call:
    agent: str
    tool: str
    args: Mapping[str, Any]
    risk: str
    capability: str = ""
    require_human: bool = False
    on_hold: bool = False


@dataclass(frozen=True)
class Treatment:
    pattern: str
    why: str
    basis: str  # "threshold:RISK", "rule:NAME", "learned:ID", or "floor:WHICH" if a floor changed the pattern
    learned: str = ""  # the learned change that lets this call through, or would but for a spot check
    spot_check: bool = False
    group: str = ""
    approvals: int = 1
    timeout: int = 0


def triage(policy: Policy, call: Call, *, draw: float) -> Treatment:
    """`draw` is a random number from 0 up to 1. Pass 1 for no spot check and -1 to force one."""
    treatment = _compiled(policy).choose(call)
    for which, least, why in _floors(policy, call):
        if strictness(least) > strictness(treatment.pattern):
            learned = treatment.learned if least in LETS_THROUGH else ""
            treatment = Treatment(least, why, f"floor:{which}", learned, timeout=treatment.timeout)
    if treatment.learned and draw < policy.learner.spot_check:
        return replace(treatment, pattern="review", spot_check=True, why=f"spot check of the {treatment.why}")
    return treatment


def passed_over(policy: Policy, call: Call) -> Iterator[tuple[str, str]]:
    """The rules that came close, ahead of the one that won: each with the condition that stopped it."""
    for clause in _compiled(policy).covering((call.agent, call.tool, call.risk, call.capability)):
        unmet = clause.unmet(call.args)
        if unmet is None:
            return
        doubt = clause.doubt(call.args)
        yield clause.gives.why, f"{unmet} (it could not be judged: {doubt})" if doubt else str(unmet)


def _floors(policy: Policy, call: Call) -> Iterator[tuple[str, str, str]]:
    if call.risk == "critical":
        yield "critical", "review", "critical risk always needs review"
    if call.require_human:
        yield "require_human", "review", "the agent asked for a person (require_human)"
    if call.capability == "captcha":
        yield "captcha", "review", "a captcha always needs a person"
    if least := policy.capabilities.get(call.capability):
        yield "capability", least, f'capability "{call.capability}" is at least {least}'
    if call.on_hold:
        yield "hold", "review", "the agent is on hold"


class _Clause:
    """An admin's rule or a learned one, ready to run."""

    def __init__(self, scope: list[Matcher | None], when: tuple[Condition, ...], gives: Treatment) -> None:
        self.scope = scope  # for agent, tool, risk and capability
        self.tests = [(each, _compile(each, gives.pattern)) for each in when]
        self.gives = gives

    def covers(self, names: tuple[str, ...]) -> bool:
        return all(not fits or fits(name) for fits, name in zip(self.scope, names, strict=True))

    def fits(self, args: Mapping[str, Any]) -> bool | None:
        """None if no condition fails, but one cannot be judged."""
        verdict: bool | None = True
        for _, test in self.tests:
            if (answer := test(args)) is False:
                return False
            verdict = verdict and answer
        return verdict

    def unmet(self, args: Mapping[str, Any]) -> Condition | None:
        for condition, test in self.tests:
            answer = test(args)
            # What cannot be judged counts against the agent.
            if answer is False or (answer is None and self.gives.pattern in LETS_THROUGH):
                return condition
        return None

    def doubt(self, args: Mapping[str, Any]) -> str:
        """Such as "amount is text", if only conditions that cannot be judged keep the rule from fitting."""
        if self.fits(args) is not None:
            return ""
        sent = {each.arg: what_was_sent(each.arg, args) for each, test in self.tests if test(args) is None}
        if "missing" in sent.values() and self.gives.pattern in LETS_THROUGH and not self.scope[1]:
            return ""  # a rule for any tool was not meant for one that lacks its argument
        return " and ".join(f"{arg} is {words}" for arg, words in sent.items())


def _compile(condition: Condition, pattern: str) -> Callable[[Mapping[str, Any]], bool | None]:
    # `contains 777` looks for the digits in a text, but only `number_or_text` makes that let a call through.
    seeks_digits = condition.op == "contains" and not isinstance(condition.value, str)
    either = condition.number_or_text or (seeks_digits and pattern not in LETS_THROUGH)
    return compile_condition(condition.arg, condition.op, condition.value, number_or_text=either)


def _with_doubts(held: _Clause | None, gives: Treatment, passed: list[_Clause], call: Call) -> Treatment:
    """Add to `why` what could not be judged, where that made the treatment stricter."""
    if held:
        doubt = held.doubt(call.args)
        gives = replace(gives, why=f"{gives.why}; it applies because it could not be judged: {doubt}")
    for clause in passed:
        is_looser = strictness(clause.gives.pattern) < strictness(gives.pattern)
        if is_looser and (doubt := clause.doubt(call.args)):
            note = f"the {clause.gives.why} was passed over because it could not be judged: {doubt}"
            return replace(gives, why=f"{gives.why}; {note}")
    return gives


def _among(words: tuple[str, ...]) -> Matcher | None:
    return words.__contains__ if words else None


def _admins_clause(policy: Policy, rule: Rule) -> _Clause:
    names = [glob_matcher(*globs) if globs else None for globs in (rule.agent, rule.tool)]
    gives = Treatment(
        rule.then,
        f'rule "{rule.name}"',
        f"rule:{rule.name}",
        group=rule.group,
        approvals=rule.approvals,
        timeout=rule.timeout or policy.timeout,
    )
    return _Clause([*names, _among(rule.risk), _among(rule.capability)], rule.when, gives)


def _learned_clause(policy: Policy, rule: Learned) -> _Clause:
    def applies_at(risk: str) -> bool:
        # Thresholds may have moved since: nothing learned lifts a block, and a tightening never loosens.
        threshold = policy.thresholds[risk]
        in_order = threshold != "block" if rule.loosens else strictness(rule.then) >= strictness(threshold)
        return in_order and (not rule.risk or risk in rule.risk)

    gives = Treatment(
        rule.then,
        f"learned rule for {rule.tool} by {rule.agent}",
        f"learned:{rule.id}",
        learned=rule.id if rule.lets_through else "",
        timeout=policy.timeout,
    )
    risks = tuple(filter(applies_at, policy.thresholds))
    return _Clause([_among((rule.agent,)), _among((rule.tool,)), risks.__contains__, None], rule.when, gives)


def _threshold(policy: Policy, risk: str) -> Treatment:
    pattern = policy.thresholds[risk]
    marks = [mark for mark in policy.learned if mark.level == risk and not mark.suspended]
    behind = [mark.id for mark in marks if mark.lets_through and mark.then == pattern]
    return Treatment(
        pattern,
        f"{'learned ' if behind else ''}threshold for {risk} risk",
        f"threshold:{risk}",
        learned=behind[-1] if behind else "",
        timeout=policy.timeout,
    )


class _Compiled:
    def __init__(self, policy: Policy) -> None:
        learned = [change for change in policy.learned if not change.level and not change.suspended]
        learned.sort(key=lambda rule: -strictness(rule.then))
        clauses = [_admins_clause(policy, rule) for rule in policy.rules if rule.enabled]
        clauses += [_learned_clause(policy, rule) for rule in learned]
        self.thresholds = {risk: _threshold(policy, risk) for risk in policy.thresholds}
        # Agents repeat few names, so most calls skip the globs and go straight to their conditions.
        self.covering: Callable[[tuple[str, ...]], list[_Clause]] = lru_cache(maxsize=2048)(
            lambda names: [clause for clause in clauses if clause.covers(names)]
        )

    def choose(self, call: Call) -> Treatment:
        doubted: list[_Clause] = []
        for clause in self.covering((call.agent, call.tool, call.risk, call.capability)):
            answer = clause.fits(call.args)
            if answer:
                return _with_doubts(None, clause.gives, doubted, call)
            if answer is None:
                if clause.gives.pattern not in LETS_THROUGH:
                    return _with_doubts(clause, clause.gives, doubted, call)
                doubted.append(clause)
        return _with_doubts(None, self.thresholds[call.risk], doubted, call)


# By identity, and not on the policy itself, where a `model_copy` would inherit it.
_COMPILED: dict[int, _Compiled] = {}


def _compiled(policy: Policy) -> _Compiled:
    if id(policy) not in _COMPILED:
        _COMPILED[id(policy)] = _Compiled(policy)
        weakref.finalize(policy, _COMPILED.pop, id(policy), None)
    return _COMPILED[id(policy)]

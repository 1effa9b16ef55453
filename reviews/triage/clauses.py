"""A policy's rules and thresholds, made ready to run."""

import weakref
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

from reviews.inspection.effects import NEVER_EXCUSED
from reviews.triage import sorts
from reviews.triage.arguments import leaves
from reviews.triage.calls import Call
from reviews.triage.conditions import Judge, compile_condition, what_was_sent
from reviews.triage.patterns import Matcher, glob_matcher
from reviews.triage.schema import Condition, Learned, Policy, Rule
from reviews.triage.treatments import Treatment
from reviews.triage.words import LETS_THROUGH, strictness

_MOST_PARTS = 8

Limits = dict[str, Callable[[Call], bool]]  # what else a rule needs of a call, in words and as a test


class Clause:
    """An admin's rule or a learned one, ready to run."""

    def __init__(
        self,
        scope: list[Matcher | None],
        when: tuple[Condition, ...],
        gives: Treatment,
        effects: tuple[str, ...] = (),
        limits: Limits | None = None,
        *,
        names_an_act: bool = False,
    ) -> None:
        self.names_an_act = names_an_act  # by its operation or range
        self.limits = limits or {}
        self.effects = effects
        self.scope = scope  # for agent, tool, risk and capability
        self.tests = [(each, _compile(each, gives.pattern)) for each in when]
        self.gives = gives

    def covers(self, names: tuple[str, ...]) -> bool:
        return all(not fits or fits(name) for fits, name in zip(self.scope, names, strict=True))

    def fits_effects(self, call: Call) -> bool:
        """To go through, a call must have only the listed effects. To be held, one of them is enough."""
        if not self.effects:
            return True
        listed = [finding.effect in self.effects for finding in call.findings]
        return bool(listed) and all(listed) if self.gives.pattern in LETS_THROUGH else any(listed)

    def fits(self, call: Call) -> bool | None:
        """None if no condition fails, but one cannot be judged."""
        if not self.fits_effects(call):
            return False
        verdict: bool | None = True
        for _, test in self.tests:
            if (answer := test(call)) is False:
                return False
            verdict = verdict and answer
        return False if self.limit(call) else verdict

    def limit(self, call: Call) -> str:
        """The first that the call does not stay within."""
        return next((words for words, admits in self.limits.items() if not admits(call)), "")

    def unmet(self, call: Call) -> Condition | None:
        for condition, test in self.tests:
            answer = test(call)
            # What cannot be judged counts against the agent.
            if answer is False or (answer is None and self.gives.pattern in LETS_THROUGH):
                return condition
        return None

    def doubt(self, call: Call) -> str:
        """Such as "amount is text", if only conditions that cannot be judged keep the rule from fitting."""
        if self.fits(call) is not None:
            return ""
        sent = {each.arg: _what_was_sent(each, call) for each, test in self.tests if test(call) is None}
        if "missing" in sent.values() and self.gives.pattern in LETS_THROUGH and not self.scope[1]:
            return ""  # a rule for any tool was not meant for one that lacks its argument
        return " and ".join(f"{arg} is {words}" for arg, words in sent.items())


def _what_was_sent(condition: Condition, call: Call) -> str:
    sent = what_was_sent(condition.arg, call.args)
    unclear = {"shell_runs": "a line with a part that cannot be read", "inside": "a path with no known start"}
    if condition.op == "comes_from":
        return "of no known origin"
    return unclear.get(condition.op, sent) if sent in ("text", "missing") else sent


def _compile(condition: Condition, pattern: str) -> Judge:
    # `contains 777` looks for the digits in a text, but only `number_or_text` makes that let a call through.
    seeks_digits = condition.op == "contains" and not isinstance(condition.value, str)
    either = condition.number_or_text or (seeks_digits and pattern not in LETS_THROUGH)
    return compile_condition(
        condition.arg,
        condition.op,
        condition.value,
        number_or_text=either,
        holds_back=pattern not in LETS_THROUGH,
    )


def _with_doubts(held: Clause | None, gives: Treatment, passed: list[Clause], call: Call) -> Treatment:
    """Add to `why` what could not be judged, where that made the treatment stricter."""
    if held:
        doubt = held.doubt(call)
        gives = replace(gives, why=f"{gives.why}; it applies because it could not be judged: {doubt}")
    for clause in passed:
        is_looser = strictness(clause.gives.pattern) < strictness(gives.pattern)
        if is_looser and (doubt := clause.doubt(call)):
            note = f"the {clause.gives.why} was passed over because it could not be judged: {doubt}"
            return replace(gives, why=f"{gives.why}; {note}")
    return gives


def _among(words: tuple[str, ...]) -> Matcher | None:
    return words.__contains__ if words else None


def _admins_clause(policy: Policy, rule: Rule) -> Clause:
    names = [glob_matcher(*globs) if globs else None for globs in (rule.agent, rule.tool)]
    gives = Treatment(
        rule.then,
        f'rule "{rule.name}"',
        f"rule:{rule.name}",
        group=rule.group,
        approvals=rule.approvals,
        confirm=rule.confirm,
        not_owner=rule.not_owner,
        timeout=rule.timeout or policy.timeout,
        budgets=((rule.name, rule.budget),) if rule.budget else (),
        message=rule.message,
    )
    scope = [*names, _among(rule.risk), _among(rule.capability)]
    return Clause(
        scope, rule.when, gives, rule.effect, _limits(rule), names_an_act=bool(rule.operation or rule.range)
    )


def _limits(rule: Rule) -> Limits:
    limits: Limits = {}
    if rule.project:
        limits[f"the project is {' or '.join(rule.project)}"] = partial(_is_in, glob_matcher(*rule.project))
    if rule.owned is not None:
        limits[f"the agent has {'an' if rule.owned else 'no'} owner"] = lambda call: (
            call.is_owned == rule.owned
        )
    if rule.operation or rule.range:
        named = " on ".join(" or ".join(globs) for globs in (rule.operation, rule.range) if globs)
        matchers = glob_matcher(*rule.operation or ("*",)), glob_matcher(*rule.range or ("*",))
        limits[f"it does {named}"] = partial(_does, rule, *matchers)
    if rule.only_args is not None:
        limits["no argument that it does not list"] = partial(_has_only, glob_matcher(*rule.only_args))
    return limits


def _is_in(is_named: Matcher, call: Call) -> bool:
    place = call.workspace
    return bool(place and place.root and (is_named(place.root) or is_named(place.project)))


def _does(rule: Rule, is_operation: Matcher, is_range: Matcher, call: Call) -> bool:
    """To go through, a call must surely do what is named, in the rule's project, and nothing else grave."""
    named = [each for each in call.findings if is_operation(each.operation) and is_range(each.range)]
    if rule.then not in LETS_THROUGH:
        return bool(named)
    named = [each for each in named if each.is_definite and not (rule.project and each.is_elsewhere)]
    named = [each for each in named if each.effect not in NEVER_EXCUSED or each.effect in rule.effect]
    return bool(named) and all(each in named for each in call.findings if each.is_grave)


def _has_only(is_listed: Matcher, call: Call) -> bool:
    return all(is_listed(leaf.path) for leaf in leaves(call.essential_args))


def _learned_clause(policy: Policy, rule: Learned) -> Clause:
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
    scope = [_among((rule.agent,)), _among((rule.tool,)), risks.__contains__, None]
    covers = partial(sorts.covers, rule, raises=policy.inspection.raises)
    limits: Limits = {"the call does and sends only what was approved before": covers}
    return Clause(scope, rule.when, gives, limits=limits if rule.lets_through else None)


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


def _before_learning(policy: Policy, threshold: Treatment, risk: str) -> Treatment:
    """What a level gives the calls that nothing learned may let through."""
    marks = [mark for mark in policy.learned if mark.level == risk and mark.loosens and not mark.suspended]
    if not threshold.learned or not (policy.inspection.raises or any(mark.guarded for mark in marks)):
        return threshold
    why = f"threshold for {risk} risk before it was relaxed: nothing learned covers what this call does"
    return replace(threshold, pattern=max((mark.was for mark in marks), key=strictness), why=why, learned="")


def _part_by_part(clauses: list[Clause], call: Call) -> Treatment | None:
    """For `git push && gh pr create`, where one rule lets each act through and none lets both."""
    grave = [each for each in call.findings if each.is_grave]
    allowing = [each for each in clauses if each.names_an_act and each.gives.pattern in LETS_THROUGH]
    if not allowing or not 1 < len(grave) <= _MOST_PARTS:
        return None
    mild, given = call.findings[len(grave) :], []
    for part in (call.doing_only(finding, *mild) for finding in grave):
        if not (clause := next((each for each in allowing if each.fits(part)), None)):
            return None
        given.append(clause.gives)
    return replace(
        max(given, key=lambda each: strictness(each.pattern)),
        why=" and ".join(dict.fromkeys(each.why for each in given)),
        budgets=tuple(dict.fromkeys(budget for each in given for budget in each.budgets)),
    )


class Compiled:
    def __init__(self, policy: Policy) -> None:
        learned = [change for change in policy.learned if not change.level and not change.suspended]
        learned.sort(key=lambda rule: -strictness(rule.then))
        clauses = [_admins_clause(policy, rule) for rule in policy.rules if rule.enabled]
        clauses += [_learned_clause(policy, rule) for rule in learned]
        self.rates = glob_matcher(*policy.inspection.rate)
        self.checks_itself = glob_matcher(*policy.inspection.own_checks)
        self.thresholds = {risk: _threshold(policy, risk) for risk in policy.thresholds}
        self.unlearned = {
            risk: _before_learning(policy, each, risk) for risk, each in self.thresholds.items()
        }
        # Agents repeat few names, so most calls skip the globs and go straight to their conditions.
        self.covering: Callable[[tuple[str, ...]], list[Clause]] = lru_cache(maxsize=2048)(
            lambda names: [clause for clause in clauses if clause.covers(names)]
        )

    def choose(self, call: Call, risk: str) -> Treatment:
        """What the first rule that fits gives the call at this risk, or else the threshold."""
        doubted: list[Clause] = []
        clauses = self.covering((call.agent, call.tool, risk, call.capability))
        for clause in clauses:
            answer = clause.fits(call)
            if answer:
                return _with_doubts(None, clause.gives, doubted, call)
            if answer is None:
                if clause.gives.pattern not in LETS_THROUGH:
                    return _with_doubts(clause, clause.gives, doubted, call)
                doubted.append(clause)
        if together := _part_by_part(clauses, call):
            return together
        thresholds = self.thresholds if sorts.is_learnable(call) else self.unlearned
        return _with_doubts(None, thresholds[risk], doubted, call)

    def first_review(self, call: Call, risk: str) -> Treatment | None:
        """From the first rule that asks for a review of the call, whatever stands above that rule."""
        clauses = self.covering((call.agent, call.tool, risk, call.capability))
        reviews = (each for each in clauses if each.gives.pattern == "review")
        return next((each.gives for each in reviews if each.fits(call) is not False), None)


# By identity, and not on the policy itself, where a `model_copy` would inherit it.
_COMPILED: dict[int, Compiled] = {}


def compiled(policy: Policy) -> Compiled:
    if id(policy) not in _COMPILED:
        _COMPILED[id(policy)] = Compiled(policy)
        weakref.finalize(policy, _COMPILED.pop, id(policy), None)
    return _COMPILED[id(policy)]

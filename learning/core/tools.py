"""Rules for one agent's use of one tool."""

from collections.abc import Sequence

from learning.core.arguments import LONGEST_VALUE
from learning.core.counting import LEAST_SESSIONS, Tally
from learning.core.narrowing import Unsuitable, When, outlines, overlap
from learning.core.proposals import (
    PROPOSED,
    History,
    Proposal,
    Standing,
    above_the_floors,
    clean_record,
    percent,
    subject_of,
)
from learning.core.verdicts import Outcome, Verdict
from reviews.models.words import LETS_THROUGH, Risk, strictness
from reviews.policy.conditions import compile_condition
from reviews.policy.schema import Learned, Policy
from reviews.policy.triage import triage
from reviews.text.marks import one_line

_MOST_NAMED = 6


def stricter_rule(policy: Policy, verdicts: Sequence[Verdict]) -> Proposal | None:
    """For a tool that goes through unasked and keeps needing review. `verdicts` are all on one tool."""
    patterns = {verdict: triage(policy, verdict.call, draw=1).pattern for verdict in verdicts}
    unasked = [verdict for verdict, pattern in patterns.items() if pattern in LETS_THROUGH]
    if not (tally := Tally.of(unasked)).calls_for_caution(policy):
        return None
    was = max((patterns[verdict] for verdict in unasked), key=strictness)
    call = unasked[0].call
    # For any risk: an agent must not slip past it by rating the same tool otherwise.
    change = Learned(id=PROPOSED, agent=call.agent, tool=call.tool, was=was, then="review")
    reason = (
        f"People said that {tally.rejected} of {tally.samples} calls to this tool needed review "
        f"({percent(1 - tally.rate)}), yet it goes through unasked."
    )
    return Proposal(change, unasked, reason)


def looser_rule(policy: Policy, verdicts: Sequence[Verdict], history: History) -> Proposal | Standing | None:
    """For a tool that waits for a person: a rule, or how far it is from one."""
    waiting = {
        f"threshold:{risk}" for risk, then in policy.thresholds.items() if then in ("question", "review")
    }
    judged = [each for each in verdicts if each.basis in waiting and each.outcome is not Outcome.BULK]
    if not (judged := above_the_floors(policy, judged, "notify")):
        return None
    agent, tool = judged[0].call.agent, judged[0].call.tool
    if not (whole := Tally.of(judged)).untouched:
        return Standing(agent, tool, 0, whole.failures, whole.needed(policy))
    siblings = [
        rule
        for rule in policy.learned
        if (rule.agent, rule.tool) == (agent, tool) and rule.lets_through and not rule.suspended
    ]
    try:
        drawn = [_proposal(policy, judged, when) for when in outlines(tool, judged, siblings)]
    except Unsuitable as obstacle:
        return Standing(agent, tool, whole.untouched, whole.failures, None, str(obstacle))
    weighed = [each for each in drawn if each and not any(overlap(each.change, rule) for rule in siblings)]
    if not weighed:
        return Standing(agent, tool, whole.untouched, whole.failures, None, "No rule fits these calls yet.")
    best = max(weighed, key=lambda each: (each.tally.clears_the_bar(policy), each.tally.lower_bound))
    if not best.tally.clears_the_bar(policy):
        return _standing(policy, best, whole)
    # What an admin is reading must not widen under their cursor, so a rule on offer stays while it holds.
    offered = history.waiting.get(subject_of(best.change))
    if offered and not any(overlap(offered, rule) for rule in siblings):
        kept = _proposal(policy, [each for each in judged if each.call.risk in offered.risk], offered.when)
        if kept and kept.change == offered and kept.tally.clears_the_bar(policy):
            return kept
    return best


def _proposal(policy: Policy, judged: Sequence[Verdict], when: When) -> Proposal | None:
    """The rule with these conditions, for the risks at which calls that meet them were approved."""
    for condition in when:
        test = compile_condition(condition.arg, condition.op, condition.value)
        judged = [verdict for verdict in judged if test(verdict.call.args)]
    if not (risks := {verdict.call.risk for verdict in judged if not verdict.failed}):
        return None
    rule = Learned(
        id=PROPOSED,
        agent=judged[0].call.agent,
        tool=judged[0].call.tool,
        risk=tuple(risk for risk in Risk.values if risk in risks),
        when=when,
        was=max((policy.thresholds[risk] for risk in risks), key=strictness),
        then="notify",
    )
    evidence = [verdict for verdict in judged if verdict.call.risk in risks]
    limited = {condition.arg for condition in when}
    free = sorted({path for verdict in evidence for path in verdict.arguments.paths} - limited)
    named = ", ".join(one_line(path, LONGEST_VALUE) for path in free[:_MOST_NAMED])
    more = " and more" if len(free) > _MOST_NAMED else ""
    warning = f"The rule puts no limit on these arguments: {named}{more}." if free else ""
    return Proposal(rule, evidence, clean_record(Tally.of(evidence)), warning)


def _standing(policy: Policy, nearest: Proposal, whole: Tally) -> Standing:
    tally, notes = nearest.tally, []
    # Some small part of any tool has a clean record; to show it as progress would flatter the tool.
    is_a_sliver = tally.untouched < max(policy.learner.min_samples, whole.untouched / 2)
    if is_a_sliver and whole.lower_bound < policy.learner.relax_above:
        tally = whole
    needed = tally.needed(policy)
    if left_out := whole.judged_singly - tally.judged_singly:
        stopped = whole.failures - tally.failures
        notes.append(
            f"For a narrower rule that leaves out {left_out} more, {stopped} of them stopped or edited."
        )
    if needed and tally.untouched >= needed:
        notes.append(f"Seen in {tally.sessions} of the {LEAST_SESSIONS} sessions needed.")
    rule = nearest.change
    return Standing(rule.agent, rule.tool, tally.untouched, tally.failures, needed, " ".join(notes))

"""Rules for one agent's use of one tool."""

from collections.abc import Sequence
from dataclasses import replace

from learning.core.arguments import LONGEST_VALUE
from learning.core.counting import LEAST_SESSIONS, Tally
from learning.core.families import Family, families_in
from learning.core.judgements import Judgement, Outcome, treatment
from learning.core.narrowing import Outline, Unsuitable, outlines
from learning.core.overlap import overlap
from learning.core.proposals import (
    PROPOSED,
    History,
    Proposal,
    Standing,
    above_the_floors,
    clean_record,
    is_same_offer,
    percent,
    subject_of,
)
from reviews.inspection import Effect
from reviews.text.marks import one_line
from reviews.triage import risks_of
from reviews.triage.schema import Learned, Policy
from reviews.triage.words import LETS_THROUGH, WAITS, Risk, strictness

_MOST_NAMED = 6


def stricter_rule(policy: Policy, judgements: Sequence[Judgement]) -> Proposal | None:
    """For a tool that goes through unasked and keeps needing review. `judgements` are all on one tool."""
    patterns = {judgement: treatment(policy, judgement).pattern for judgement in judgements}
    unasked = [judgement for judgement, pattern in patterns.items() if pattern in LETS_THROUGH]
    if not (tally := Tally.of(unasked)).calls_for_caution(policy):
        return None
    was = max((patterns[judgement] for judgement in unasked), key=strictness)
    call = unasked[0].call
    # For any risk: an agent must not slip past it by rating the same tool otherwise.
    change = Learned(id=PROPOSED, agent=call.agent, tool=call.tool, was=was, then="review")
    reason = (
        f"People said that {tally.rejected} of {tally.samples} calls to this tool needed review "
        f"({percent(1 - tally.rate)}), yet it goes through unasked."
    )
    return Proposal(change, unasked, reason)


def looser_rules(
    policy: Policy, judgements: Sequence[Judgement], history: History
) -> list[Proposal | Standing]:
    """For each sort of a tool's calls that waits for a person: a rule, or how far it is from one."""
    waiting = {f"threshold:{risk}" for risk, then in policy.thresholds.items() if then in WAITS}
    judged = [each for each in judgements if each.basis in waiting and each.outcome is not Outcome.BULK]
    if not (judged := above_the_floors(policy, judged, "notify")):
        return []
    if not any(judgement.call.is_read for judgement in judged):
        return [_looser_rule(policy, judged, history, None)]
    unread = [judgement for judgement in judged if judgement.is_unread]
    found = [
        _looser_rule(policy, [*family.judgements, *filter(family.may_hold, unread)], history, family)
        for family in families_in(policy, [judgement for judgement in judged if not judgement.is_unread])
    ]
    # A shell has hundreds of sorts that came once.
    return [each for each in found if isinstance(each, Proposal) or each.approvals + each.failures > 1]


def _looser_rule(
    policy: Policy, judged: Sequence[Judgement], history: History, family: Family | None
) -> Proposal | Standing:
    agent, tool, whole = judged[0].call.agent, judged[0].call.tool, Tally.of(judged)
    standing = Standing(
        agent, tool, whole.untouched, whole.failures, None, sort=family.name if family else ""
    )
    if not whole.untouched:
        return replace(standing, needed=whole.needed(policy))
    siblings = [
        rule
        for rule in policy.learned
        if (rule.agent, rule.tool) == (agent, tool) and rule.lets_through and not rule.suspended
    ]
    try:
        drawn = [_proposal(policy, judged, each) for each in outlines(policy, judged, siblings, family)]
    except Unsuitable as unsuitable:
        return replace(standing, note=str(unsuitable))
    weighed = [each for each in drawn if each and not any(overlap(each.change, rule) for rule in siblings)]
    if not weighed:
        return replace(standing, note="No rule fits these calls yet.")
    best = max(weighed, key=lambda each: (each.tally.clears_the_bar(policy), each.tally.lower_bound))
    if not best.tally.clears_the_bar(policy):
        return replace(_standing(policy, best, whole), sort=standing.sort)
    # What an admin is reading must not widen under their cursor, so a rule on offer stays while it holds.
    offered = history.waiting.get(subject_of(best.change))
    if offered and not any(overlap(offered, rule) for rule in siblings):
        at_its_risks = [each for each in judged if _waits_at(policy, each) <= set(offered.risk)]
        arguments = offered.arguments if offered.guarded else best.change.arguments
        kept = _proposal(policy, at_its_risks, Outline(offered.when, arguments, offered.does))
        if kept and is_same_offer(offered, kept.change) and kept.tally.clears_the_bar(policy):
            return kept
    return best


def _waits_at(policy: Policy, judgement: Judgement) -> set[str]:
    """The risks at which a rule must hold to spare this call: the agent's, that of what it does, or both."""
    return {risk for risk in risks_of(policy, judgement.call) if policy.thresholds[risk] in WAITS}


def _proposal(policy: Policy, judged: Sequence[Judgement], outline: Outline) -> Proposal | None:
    """The rule with this outline, for the risks at which calls within it were approved."""
    judged = outline.covered(policy, judged)
    waits_at = {judgement: _waits_at(policy, judgement) for judgement in judged}
    if not (risks := {risk for judgement in judged if not judgement.failed for risk in waits_at[judgement]}):
        return None
    rule = Learned(
        id=PROPOSED,
        agent=judged[0].call.agent,
        tool=judged[0].call.tool,
        risk=tuple(risk for risk in Risk if risk in risks),
        when=outline.when,
        was=max((policy.thresholds[risk] for risk in risks), key=strictness),
        then="notify",
        guarded=True,
        arguments=outline.arguments,
        does=outline.does,
    )
    evidence = [judgement for judgement in judged if waits_at[judgement] <= risks]
    return Proposal(rule, evidence, clean_record(Tally.of(evidence)), _left_free(rule, evidence))


def _left_free(rule: Learned, evidence: Sequence[Judgement]) -> str:
    if rule.does:
        return "The rule does not limit what such a call writes or sends." * (rule.does.effect != Effect.READ)
    limited = {condition.arg for condition in rule.when}
    free = sorted({path for judgement in evidence for path in judgement.arguments.paths} - limited)
    named = ", ".join(one_line(path, LONGEST_VALUE) for path in free[:_MOST_NAMED])
    more = " and more" if len(free) > _MOST_NAMED else ""
    return f"The rule puts no limit on these arguments: {named}{more}." if free else ""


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

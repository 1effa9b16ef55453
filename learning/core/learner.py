"""The learner as one pure function."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from learning.core.levels import for_level
from learning.core.proposals import History, Proposal, Standing, subject_of
from learning.core.tools import looser_rules, stricter_rule
from learning.core.verdicts import Verdict, still_counting
from reviews.policy.schema import Policy
from reviews.text.masking import mask


@dataclass(frozen=True)
class Assessment:
    proposals: list[Proposal]  # tightenings first, and rules before levels
    standings: list[Standing]
    counted: list[Verdict]
    verdicts: Sequence[Verdict]  # all that were given, repeats too


def assess(policy: Policy, evidence: Sequence[Verdict], history: History) -> Assessment:
    """What the evidence supports. Each proposal holds alone: after applying one, assess again."""
    counted = still_counting(policy, evidence, history.versions, history.now)
    by_level, by_tool = defaultdict(list), defaultdict(list)
    for verdict in counted.for_levels:
        decider, _, which = verdict.basis.partition(":")
        if decider == "threshold":
            by_level[which].append(verdict)
    for verdict in counted.for_tools:
        # Nothing learned comes before an admin's rule or a floor.
        if verdict.basis.startswith(("threshold:", "learned:")):
            by_tool[verdict.call.agent, verdict.call.tool].append(verdict)

    found: list[Proposal | Standing | None] = []
    for (_, tool), verdicts in sorted(by_tool.items()):
        if mask(tool) == tool:
            found += [stricter_rule(policy, verdicts), *looser_rules(policy, verdicts, history)]
    found += [for_level(policy, risk, verdicts) for risk, verdicts in sorted(by_level.items())]

    proposals = [
        each for each in found if isinstance(each, Proposal) and _may_be_raised(policy, each, history)
    ]
    proposals.sort(key=lambda proposal: proposal.change.loosens)
    return Assessment(
        proposals, [each for each in found if isinstance(each, Standing)], counted.for_tools, evidence
    )


def _may_be_raised(policy: Policy, proposal: Proposal, history: History) -> bool:
    """Whether to suggest it, given what admins turned down.

    One more approval is no reason to ask an admin the same thing again.
    """
    turned_down = history.turned_down.get(subject_of(proposal.change))
    if turned_down is None:
        return True
    return sum(verdict.at > turned_down for verdict in proposal.evidence) >= policy.learner.min_samples

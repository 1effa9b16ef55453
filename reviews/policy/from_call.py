"""The rule behind "Always allow this" and "Always block this". It holds no secret.

It is as narrow as one call, unless a width is chosen.
Its values come from the masked arguments, and only those that equal the real ones are kept.
"""

import glob
import posixpath
import shlex
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice
from typing import Any

from django.utils.text import get_text_list
from pydantic import ValidationError

from reviews.errors import Refused
from reviews.inspection import Effect, Inspection, inspect
from reviews.inspection.calls import FOLDER_ARGUMENTS, METADATA_ARGUMENTS
from reviews.inspection.effects import GRAVITY, RISKS
from reviews.inspection.tools import path_arguments
from reviews.models import Request
from reviews.models.words import Kind
from reviews.policy import coding_agents, describe
from reviews.policy.calls import call_of, read_afresh
from reviews.policy.placing import place_for
from reviews.policy.trials import try_call
from reviews.policy.widths import Width, widths_of
from reviews.text.marks import one_line
from reviews.text.masking.names import says_what_runs
from reviews.triage import Treatment, triage
from reviews.triage.arguments import leaves
from reviews.triage.calls import Call
from reviews.triage.clauses import compiled
from reviews.triage.conditions import compile_condition
from reviews.triage.schema import Condition, Policy, Rule
from reviews.triage.words import LETS_THROUGH, Pattern, Risk

MOST_CONDITIONS = 30
LONGEST_VALUE = 2000
_SAY_WHICH_FILE = {*path_arguments(), *FOLDER_ARGUMENTS, "command", "destination", "destination_path"}


@dataclass
class RuleFromCall:
    """Raises Refused, saying why, if no rule can be that narrow."""

    request: Request
    policy: Policy
    allows: bool
    # A key of `widths`; empty for the exact call, or the first width if no rule can hold that.
    width: str = ""
    rule: Rule = field(init=False)
    notes: list[str] = field(init=False, default_factory=list)  # what it covers, and what it leaves open

    def __post_init__(self) -> None:
        request = self.request
        if request.kind != Kind.ACTION or request.erased_at:
            raise Refused("invalid", "A rule can be made only from an action whose content is still kept.")
        if self.width and self.width not in self.widths:
            raise Refused("invalid", "This call offers no such rule.")
        scope = self._to_allow() if self.allows else self._to_block()
        try:
            names = {"agent": glob.escape(request.agent.name), "tool": glob.escape(request.tool)}
            self.rule = Rule.model_validate({"name": self._name(), **names, **scope})
        except ValidationError:
            raise Refused("invalid", "A rule cannot hold a name that this call has.") from None

    @property
    def inspection(self) -> Inspection | None:
        """If its arguments were read."""
        return self.call.inspection if self.call.is_read else None

    @cached_property
    def call(self) -> Call:
        """As it was judged, with the machine's facts; and with what only a fresh reading has."""
        stored = call_of(self.request)
        fresh = read_afresh(self.policy, stored)
        if stored.inspection and stored.inspection.stakes and fresh.inspection:
            return replace(stored, inspection=replace(stored.inspection, reach=fresh.reach))
        return fresh

    @cached_property
    def widths(self) -> dict[str, Width]:
        """Without any that would name a secret."""
        found, masked = widths_of(self.call) if self.allows else {}, self.request.masker().text
        return {key: width for key, width in found.items() if masked(repr(width)) == repr(width)}

    @property
    def choices(self) -> list[tuple[str, str, bool]]:
        """Each width with its words, and whether it is this rule's."""
        exact = {"": "Only this exact call"} if self.widths and self._can_be_exact else {}
        wider = {key: f"Allow {width.words}, in this project" for key, width in self.widths.items()}
        return [(key, words, key == self.width) for key, words in (exact | wider).items()]

    def place(self, rule: Rule, policy: Policy) -> int:
        """Where the rule goes.

        A rule that holds calls goes first. Another goes just above the one that takes this call now.
        """
        if rule.then not in LETS_THROUGH:
            return 0
        takers = {compiled(policy).choose(self.call, risk).basis for risk in self._risks()}
        places = (n for n, other in enumerate(policy.rules) if f"rule:{other.name}" in takers)
        return next(places, place_for(rule, policy))

    def floor(self) -> str:
        """Why no rule can let this call through, if that is so."""
        treatment = triage(self.policy.changed(rules=[self.rule]), self.call)
        return treatment.why if self.allows and treatment.has_floor else ""

    def warnings(self, rule: Rule, before: Policy, after: Policy) -> list[str]:
        """Where adding `rule` would not do for this call what it says, or would pass a safeguard."""
        was, gets = (triage(policy, self.call) for policy in (before, after))
        if rule.then in LETS_THROUGH and (budgeted := self._passes_a_budget(before, was)):
            return [budgeted]
        if gets.basis.startswith("floor:") and rule.then in LETS_THROUGH and gets.pattern not in LETS_THROUGH:
            return [f"This rule cannot let this call through, because {gets.why}. No rule changes that."]
        if gets.basis != f"rule:{rule.name}":
            return [f"With this rule the call still {describe.MEANINGS[gets.pattern]} ({gets.why})."]
        if was.basis.startswith("rule:") and was.pattern == gets.pattern:
            return [f"This call already {describe.MEANINGS[was.pattern]}, under the {was.why}."]
        if was.basis.startswith("rule:") and was.pattern not in LETS_THROUGH and rule.then in LETS_THROUGH:
            overridden = (
                f"This overrides the {was.why}, under which the call {describe.MEANINGS[was.pattern]}."
            )
            return [overridden, *self._passes_later_rules(rule, after, was)]
        return []

    def _passes_later_rules(self, rule: Rule, after: Policy, was: Treatment) -> list[str]:
        below = after.rules[after.rules.index(rule) :] if rule.operation else ()
        return [
            f'A line that this rule covers would not reach the rule "{other.name}" either.'
            for other in below
            if other.enabled and other.then not in LETS_THROUGH and was.basis != f"rule:{other.name}"
        ]

    def _passes_a_budget(self, before: Policy, was: Treatment) -> str:
        if not was.budgets:
            return ""
        name, budget = was.budgets[0]
        is_spent = try_call(before, self.call, self.request.session).basis == "floor:budget"
        state = ", which is spent" if is_spent else ""
        return (
            f'This goes above the budget of rule "{name}" ({budget}){state}. '
            "Such calls would no longer count against it."
        )

    def _name(self) -> str:
        """A name for the rule. With no argument's value, since a rule's name enters the audit trail."""
        request = self.request
        what = request.sort if self.inspection and self.inspection.is_shell and request.sort else request.tool
        where = f" in {request.project}" if self.width else ""
        verb = "allow" if self.allows else "block"
        name = one_line(f"{verb} {self.width or what} for {request.agent.name}{where}", 240)
        taken = {rule.name for rule in self.policy.rules}
        return next(each for n in count(1) if (each := name if n == 1 else f"{name} ({n})") not in taken)

    def _risks(self) -> list[str]:
        """Each at which triage may look for a rule: the agent's own, and those of the effects."""
        risks = {self.call.risk, *(RISKS[finding.effect] for finding in self.call.findings)}
        return [risk for risk in Risk if risk in risks]

    def _to_allow(self) -> dict[str, Any]:
        if not self.width and self.widths and not self._can_be_exact:
            self.width = next(iter(self.widths))
        return {
            "risk": self._risks(),
            "capability": self.call.capability or (),
            **(self._within(self.widths[self.width]) if self.width else self._exactly()),
            "only_args": self._argument_names(),
            "then": Pattern.AUTO.value,
        }

    def _within(self, width: Width) -> dict[str, Any]:
        assert self.call.workspace
        mild: set[str] = {finding.effect for finding in self.call.findings if not finding.is_grave}
        if compiled(self.policy).rates(self.call.agent) and not coding_agents.thresholds_ask_about_routine(
            self.policy
        ):
            mild |= set(coding_agents.ROUTINE.effect)
        beside = [effect for effect in Effect if effect in mild]
        also = get_text_list([describe.EFFECTS[effect] for effect in beside])
        self.notes += [
            width.limits,
            f"Anything else in the same call still asks{also and f', unless it only {also}'}.",
        ]
        return {
            "project": glob.escape(self.call.workspace.root),
            "effect": [*beside, width.effect],
            "operation": width.operations,
            "range": width.ranges,
        }

    def _exactly(self) -> dict[str, Any]:
        when, findings = self._exact_values(), self.call.findings
        if findings:
            self.notes.append("It holds in any workspace, but only while the call has no other effect.")
        if not all(finding.is_definite for finding in findings):
            self.notes.append("The same words may do something else next time: a part could not be read.")
        return {"effect": list(dict.fromkeys(finding.effect for finding in findings)), "when": when}

    @cached_property
    def _can_be_exact(self) -> bool:
        try:
            self._conditions()
        except Refused:
            return False
        return True

    @property
    def _is_a_file_tool(self) -> bool:
        return bool(self.inspection and self.inspection.argument in path_arguments())

    def _shown_args(self) -> dict[str, Any]:
        """Of a call that was read, without those that change nothing."""
        args = self.request.shown("proposed_args") or {}
        ignored = METADATA_ARGUMENTS if self.inspection else ()
        return {name: value for name, value in args.items() if name not in ignored}

    def _argument_names(self) -> list[str] | None:
        """None for a file tool that was read whole: an argument that matters would be another effect."""
        args = self._shown_args()
        if not self._is_a_file_tool:
            return [glob.escape(leaf.path) for leaf in leaves(args)]
        if all(finding.effect != Effect.UNKNOWN for finding in self.call.findings):
            return None
        return [
            glob.escape(name) + ".*" * bool(value and isinstance(value, dict | list))
            for name, value in args.items()
        ]

    def _to_block(self) -> dict[str, Any]:
        if runs := self._worst_command():
            self.notes.append(
                "It blocks that command anywhere in a line, however it is spelt, also with more options. It "
                "also blocks an equally grave line in which a part that cannot be read might hide it."
            )
            # Graver ones too: blocking a push must block the forced push.
            effects = list(Effect)[GRAVITY[self.call.findings[0].effect] :]
            return {
                "effect": [each for each in effects if each != Effect.UNKNOWN],
                "when": [runs],
                "then": Pattern.BLOCK.value,
            }
        return {"when": self._exact_values(), "then": Pattern.BLOCK.value}

    def _worst_command(self) -> Condition | None:
        """The commands that give a shell line its worst effect, less any word that holds a secret."""
        if not (self.inspection and self.call.reach and self.call.reach.is_shell):
            return None
        worst, argument = self.inspection.findings[0], self.inspection.argument
        if worst.effect == Effect.UNKNOWN:
            return None  # the rule would hold for every line that cannot be read
        shown = str(self.request.shown("proposed_args").get(argument))
        listed = []
        for words in islice(self.call.reach.commands, 200):
            if worst.operation.split()[:1] != [posixpath.basename(words[0])]:
                continue
            alone = inspect("bash", {"command": list(words)}, self.request.workspace)
            if alone and (alone.findings[0].effect, alone.findings[0].operation) == (
                worst.effect,
                worst.operation,
            ):
                visible = [word for word in words if word in shown]
                if len(visible) < len(words) and not self.request.has_secrets:
                    return None  # a word was expanded, and without it the rule would be wider
                listed.append(shlex.join(visible))
        return self._holding(argument, "shell_runs", tuple(dict.fromkeys(listed)))

    def _conditions(self) -> dict[str, Condition | None]:
        """By argument. None where a rule cannot hold its value."""
        args, main = self._shown_args(), self.inspection.argument if self.inspection else ""
        if self._is_a_file_tool:
            args = {name: value for name, value in args.items() if name in _SAY_WHICH_FILE}
        values = list(islice(leaves(args), MOST_CONDITIONS + 1))
        if len(values) > MOST_CONDITIONS:
            raise Refused("invalid", f"This call has over {MOST_CONDITIONS} values, too many for a rule.")
        found = {leaf.path: self._holding(leaf.path, "==", leaf.value) for leaf in values}
        for path in (path for path, condition in found.items() if not condition):
            if (name := path.partition(".")[0]) == main or says_what_runs(name):
                raise Refused(
                    "invalid",
                    f"A rule cannot hold this call's {one_line(name, 60)}, because it has a secret in it or "
                    "is too long. Without it the rule would cover far more than this call.",
                )
        return found

    def _exact_values(self) -> list[Condition]:
        found = self._conditions()
        left_out = [path for path, condition in found.items() if not condition]
        self.notes.append(
            "It covers this file, whatever is read from it or written to it."
            if self._is_a_file_tool
            else "It covers exactly these values, spelt exactly so."
        )
        if left_out:
            self.notes.append(
                f"It takes any value for {one_line(', '.join(left_out), 300)}: a rule holds no secret, "
                "nothing empty and no long text."
            )
        return list(filter(None, found.values()))

    def _holding(self, arg: str, op: str, value: Any) -> Condition | None:
        """The condition, if it can be written and holds for the real call. A masked value does not."""
        try:
            condition = Condition(arg=arg, op=op, value=value) if len(str(value)) <= LONGEST_VALUE else None
        except ValidationError:
            return None
        holds = condition and compile_condition(condition.arg, op, condition.value)(self.call)
        return condition if holds else None

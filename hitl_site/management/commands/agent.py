from typing import Any

from django.core.management.base import CommandError, CommandParser

from audit.db.writing import write_transaction
from audit.trail import COMMAND_LINE
from hitl_site.accounts.commands import HolderCommand, prefixes
from reviews.models import Agent
from reviews.policy import coding_agents
from reviews.workflow.agents import add_agent, issue_token


class Command(HolderCommand):
    help = "Add agents, and issue and revoke their tokens."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = self.add_named("add", "Add an agent and print its token.")
        add.add_argument("--coding", action="store_true", help="make it a coding agent, as `coding` does")
        coding = self.add_named("coding", "Let the server rate its calls, and its routine work go quietly.")
        coding.add_argument("--off", action="store_true", help="make it an ordinary agent again")

    def find(self, name: str) -> Agent:
        if agent := Agent.objects.filter(name=name).first():
            return agent
        raise CommandError(f"There is no agent called {name}. `hitl agent list` shows them.")

    def do_add(self, name: str, coding: bool, **_: Any) -> None:
        with write_transaction():
            token = issue_token(add_agent(name, by=COMMAND_LINE), by=COMMAND_LINE)
            if coding:
                coding_agents.choose(name.strip(), coding=True, by=COMMAND_LINE)
        self.stdout.write(token)

    def do_coding(self, name: str, off: bool, **_: Any) -> None:
        coding_agents.choose(self.find(name).name, coding=not off, by=COMMAND_LINE)
        self.remark(f"{coding_agents.note(name, coding=not off)}.")

    def do_list(self, **_: Any) -> None:
        agents = Agent.objects.order_by("name").prefetch_related("tokens")
        self.table(["NAME", "TOKENS"], ([agent.name, prefixes(agent)] for agent in agents))

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import CommandError
from django.db import connection

from hitl_site.demo.agents import SimulatedAgents
from hitl_site.demo.history import DEMO, make_history
from hitl_site.demo.urls import ENTRANCE
from hitl_site.management.commands import serve
from learning.running import learn
from reviews.models import Agent
from reviews.workflow.agents import issue_token


class Command(serve.Command):
    help = "Try it out: a throwaway server with made-up history and simulated agents."

    def prepare(self) -> None:
        if User.objects.exists() or Agent.objects.exists():
            raise CommandError("This database is in use. Run `hitl demo`, which makes a folder of its own.")
        print("Making up three weeks of history...", flush=True)
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA synchronous=OFF")  # for this connection; none of it need survive a crash
        make_history()
        learn()
        settings.ROOT_URLCONF = "hitl_site.demo.urls"

    def greeting(self) -> str:
        tokens = {agent.name: issue_token(agent, by=DEMO) for agent in Agent.objects.all()}
        SimulatedAgents(settings.BASE_URL, tokens).start()
        return (
            f"Needs You is at {settings.BASE_URL} with made-up data. Ctrl-C stops it and removes them.\n"
            f"\n    Sign in: {settings.BASE_URL}/{ENTRANCE}\n"
        )

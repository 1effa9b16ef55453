"""The program named by HITL_NOTIFY_COMMAND. It is never stored, so no page can change what runs."""

import shlex

from django.conf import settings as server

from reviews.delivery import programs
from reviews.delivery.failure import NotSent
from reviews.delivery.message import Message
from reviews.delivery.transports.base import Settings, Transport


def _never_an_option(text: str) -> str:
    return f" {text}" if text.startswith("-") else text


class Command(Transport):
    type = "command"
    label = "Command"
    about = "The program named by HITL_NOTIFY_COMMAND on the server."
    digests = False

    def send(self, settings: Settings, message: Message) -> str:
        try:
            words = shlex.split(server.NOTIFY_COMMAND)
        except ValueError as error:
            raise NotSent(f"HITL_NOTIFY_COMMAND cannot be read: {error}.") from None
        if not words:
            raise NotSent("HITL_NOTIFY_COMMAND is not set where the worker runs.")
        body = "\n\n".join(filter(None, [message.text, f"{message.heading}: {message.url}"]))
        told = {"NOTIFY_SEVERITY": message.severity, "NOTIFY_TITLE": message.title, "NOTIFY_BODY": body}
        programs.run("The command", [*words, *map(_never_an_option, told.values())], env=told)
        return ""

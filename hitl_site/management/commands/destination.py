from typing import Any

from django.core.management.base import CommandError, CommandParser

from audit.trail import COMMAND_LINE
from hitl_site.environment import SWITCHES
from hitl_site.management.base import HitlCommand
from reviews.delivery import managing, outbox
from reviews.delivery.forms import RoutingForm, settings_form
from reviews.delivery.transports import ADDABLE
from reviews.errors import invalid
from reviews.models import Destination

_FIXED_WORDS = ("least_risk", "least_severity", "kinds", "security")


class Command(HitlCommand):
    help = "Add, list and remove the places that notifications go to."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="Add a destination.")
        add.add_argument("name")
        add.add_argument("--type", required=True, type=str.lower, help=f"One of {', '.join(ADDABLE)}.")
        add.add_argument(
            "--set", action="append", default=[], metavar="SETTING=VALUE", help="May be repeated."
        )
        actions.add_parser("list", help="Show each destination and its state.")
        actions.add_parser("remove", help="Remove a destination and its log.").add_argument("name")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "add":
            if secret := _add(options["name"], options["type"], options["set"]):
                self.remark("Its signing secret, which is never shown again:")
                self.stdout.write(secret)
            self.remark(f"Added {options['name']}.")
        elif action == "remove":
            if (destination := Destination.objects.filter(name=options["name"]).first()) is None:
                raise CommandError(f"No destination is named {options['name']}. See: hitl destination list")
            managing.remove(destination, by=COMMAND_LINE)
            self.remark(f"Removed {options['name']}.")
        else:
            for row in outbox.destinations():
                state = row.trouble or ("on" if row.enabled else "off")
                self.stdout.write(f"{row.name}\t{row.type}\tafter={row.after}\twindow={row.window}\t{state}")


def _add(name: str, type_: str, pairs: list[str]) -> str:
    """Returns the webhook's signing secret, if none was given and one had to be made."""
    if type_ not in ADDABLE:
        raise CommandError(
            f"--type must be one of {', '.join(ADDABLE)}. A command is set only through HITL_NOTIFY_COMMAND."
        )
    destination = Destination(type=type_)
    fields = [*settings_form(destination), *RoutingForm(destination)]
    data = {field.name: field.initial for field in fields if field.name != "name"}
    made_up = data.get("secret")
    for pair in pairs:
        setting, equals, value = pair.partition("=")
        if not equals:  # not echoed: it may be a bare credential
            raise CommandError("Write each --set as SETTING=VALUE.")
        if setting not in data:
            raise CommandError(f"{type_} has no setting named {setting[:20]}. It has: {', '.join(data)}.")
        data[setting] = _read(setting, value, is_switch=isinstance(data[setting], bool))
    routing, settings = RoutingForm(destination, data | {"name": name}), settings_form(destination, data)
    if errors := {**settings.errors, **routing.errors}:
        raise CommandError(invalid({field: str(found[0]) for field, found in errors.items()}).detail)
    managing.save(destination, routing.cleaned_data, settings.cleaned_data, by=COMMAND_LINE)
    return str(made_up) if made_up and made_up == data["secret"] else ""


def _read(setting: str, value: str, *, is_switch: bool) -> str | bool | list[str]:
    word = value.strip().lower()
    if is_switch:
        if word not in SWITCHES:
            raise CommandError(f"{setting} must be true or false.")
        return SWITCHES[word]
    if setting == "kinds":
        return word.replace(",", " ").split()
    return word if setting in _FIXED_WORDS else value

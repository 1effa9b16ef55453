"""The form fields for hours, which people and destinations share."""

from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms

from reviews import hours


@cache
def time_zones() -> dict[str, str]:
    """Their names, by how they read in lower case."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


class HoursField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        examples = f"Such as {hours.EXAMPLE}, or Mon-Thu 8-12, 13-18; Sat 22:00-6:00. Empty for always."
        super().__init__(required=False, max_length=300, help_text=examples, **options)

    def clean(self, value: Any) -> str:
        text = super().clean(value)
        try:
            return "" if text.lower() in ("always", "24/7") else hours.tidy(text)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


class TimeZoneField(forms.CharField):
    """Its page includes personal/_time_zones.html, which suggests the names."""

    def __init__(self) -> None:
        widget = forms.TextInput({"list": "time-zones", "autocomplete": "off", "spellcheck": "false"})
        help_text = "Such as Europe/Berlin. Empty for UTC."
        super().__init__(label="Time zone", required=False, max_length=64, widget=widget, help_text=help_text)

    def clean(self, value: Any) -> str:
        if not (typed := "_".join(super().clean(value).lower().split())):
            return ""
        by_city = (name for key, name in time_zones().items() if key.endswith(f"/{typed}"))
        if not (name := time_zones().get(typed) or next(by_city, None)):
            raise forms.ValidationError(
                "There is no such time zone. Name a large city in yours, such as Berlin."
            )
        return name

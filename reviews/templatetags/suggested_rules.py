"""Lets the Suggestions page show reviewers' rules without its view knowing of them."""

from django import template

from reviews.policy import suggested_rules

register = template.Library()
register.simple_tag(suggested_rules.waiting, name="suggested_rules")

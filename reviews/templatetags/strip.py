from django import template
from django.contrib.auth.models import User

from reviews.live.needs_you import Audience
from reviews.web.strip.drawing import draw

register = template.Library()


@register.simple_tag
def strip_for(user: User) -> str:
    return draw(Audience.of(user))

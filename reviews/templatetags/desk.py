from django import template

from reviews.web.desk import readable

register = template.Library()
register.filter("readable", readable.text)

from django.urls import path

from reviews.web.policy import from_card, inspection, one_click, overview, rules, settings, trial, versions

urlpatterns = [
    path("policy", overview.show),
    path("policy/hold", overview.hold),
    path("policy/change", one_click.change),
    path("policy/rule", rules.edit),
    path("policy/settings", settings.edit),
    path("policy/inspection", inspection.edit),
    path("policy/suggested/<int:suggestion_id>/dismiss", from_card.dismiss, name="dismiss-suggested-rule"),
    path("requests/<uuid:request_id>/rule", from_card.always, name="request-rule"),
    path("policy/try", trial.try_it),
    path("policy/versions", versions.history),
    path("policy/versions/<int:number>", versions.show),
    path("policy/export", versions.export),
]

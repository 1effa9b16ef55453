from django.urls import path

from reviews.web.destinations import log, members, pages, slack_door

urlpatterns = [
    path("settings/destinations", pages.index, name="destinations"),
    path("settings/destinations/new/<str:type_>", pages.add, name="add-destination"),
    path("settings/destinations/<int:pk>", pages.change, name="destination"),
    path("settings/destinations/<int:pk>/remove", pages.remove, name="remove-destination"),
    path("settings/destinations/<int:pk>/test", pages.send_test, name="test-destination"),
    path("settings/destinations/tests/<uuid:pk>", pages.test_result, name="test-result"),
    path("settings/destinations/slack-members", members.index, name="slack-members"),
    path("settings/destinations/slack-members/<int:pk>/unlink", members.unlink, name="unlink-slack-member"),
    path("settings/deliveries", log.index, name="deliveries"),
    path("settings/deliveries/retry", log.retry, name="retry-deliveries"),
    path("settings/deliveries/<uuid:pk>/retry", log.retry, name="retry-delivery"),
    path("slack/actions", slack_door.actions, name="slack-actions"),
]

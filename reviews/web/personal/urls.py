from django.urls import path

from reviews.web.personal import devices, hours, service_worker

urlpatterns = [
    path("account/notifications", hours.notifications, name="notifications"),
    path("account/notifications/back", hours.come_back, name="come-back"),
    path("account/notifications/devices", devices.add, name="add-device"),
    path("account/notifications/devices/<int:pk>/test", devices.send_test, name="test-device"),
    path("account/notifications/devices/<int:pk>/remove", devices.remove, name="remove-device"),
    path("account/notifications/tests/<uuid:pk>", devices.test_result, name="device-test-result"),
    path("service-worker.js", service_worker.script, name="service-worker"),
]

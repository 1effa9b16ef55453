from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "hitl_site"

    def ready(self) -> None:
        import hitl_site.celery  # noqa: F401  (makes it the app that tasks are sent through)

from celery import shared_task

from learning import running


@shared_task(name="learning.learn")
def learn() -> None:
    running.learn()

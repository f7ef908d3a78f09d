"""Model partitions on Celery workers."""

import os
import re
from importlib.util import find_spec
from typing import Any

from tcmqa.errors import UsageError


def _require_celery() -> None:
    if not find_spec("dagster_celery"):
        raise UsageError("[cluster] needs Celery; install tcmqa with the celery extra")


def celery_executor(broker: str) -> Any:
    _require_celery()
    from dagster_celery import celery_executor as executor

    # By reference, so that a password in it stays out of Dagster's stored run config.
    os.environ["TCMQA_BROKER_URL"] = broker_url(broker)
    return executor.configured(
        {"broker": {"env": "TCMQA_BROKER_URL"}, "backend": {"env": "TCMQA_BROKER_URL"}}, name="celery"
    )


def broker_url(broker: str) -> str:
    return re.sub(r"\$\{(\w+)\}", lambda variable: os.environ.get(variable[1], ""), broker)


def serve_worker(broker: str, name: str) -> None:
    """Take one model partition at a time, until stopped."""
    _require_celery()
    from dagster_celery.make_app import make_app
    from dagster_celery.tasks import create_task

    app = make_app({"broker": broker_url(broker), "backend": broker_url(broker)})
    # Redis hands an unacknowledged task to another worker after this long, and a large model may take days.
    app.conf.update(
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        broker_transport_options={"visibility_timeout": 7 * 24 * 3600},
    )
    create_task(app)
    app.worker_main(
        [
            "worker",
            "--pool=solo",
            f"--hostname={name}@%h",
            "--loglevel=INFO",
            "--queues=dagster",
            "--without-gossip",
            "--without-mingle",
        ]
    )

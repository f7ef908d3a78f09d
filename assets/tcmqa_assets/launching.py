"""What the command line asks of Dagster."""

import os
import signal
import socket
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import dagster as dg
import psutil

from tcmqa.core.project import Project
from tcmqa.core.worker import Worker
from tcmqa.corpus.all_items import corpus
from tcmqa.errors import TcmqaError, UsageError, disk_fault
from tcmqa.evaluation.predictions.attempts import stale_models
from tcmqa.evaluation.predictions.recorded_models import join_recorded_models
from tcmqa_assets import jobs, wishes
from tcmqa_assets.building import build_definitions
from tcmqa_assets.cluster import serve_worker
from tcmqa_assets.instance import open_instance
from tcmqa_assets.resources import PROJECT_VARIABLE
from tcmqa_assets.runs import COMMAND_TAG, PARTIAL_TAG, clear_dead_runs, tidy_up_unless_busy

_UI_VARIABLE = "TCMQA_UI_OF"  # marks the processes that `tcmqa ui` has started
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_pipeline(project: Project, models: list[str], force: bool, ask_again: list[str]) -> dict[str, str]:
    """Materialise everything, under the run's lock. Returns each failed model's reason; a failed stage raises."""
    with open_instance(project) as instance:
        clear_dead_runs(instance)
        launcher = _Launcher(project, instance)
        launcher.run_stage(jobs.build_corpus.name)
        due = models or project.config.scored_models
        if not (models or force or ask_again):
            due = _models_with_work(instance, Project(project.root, project.limit))
        failures = launcher.ask_models(due, {"force": force, "ask_again": ask_again})
        launcher.run_stage(jobs.publish_results.name)
    return failures


def _models_with_work(instance: dg.DagsterInstance, project: Project) -> list[str]:
    """That need a run of their own. Recorded replies are joined here, and publishing records their partitions."""
    stale = stale_models(project)
    if not corpus.found(project):
        return stale
    unrecorded = [wish.model for wish in wishes.model_wishes(instance, project)]
    due = [key for key in project.config.scored_models if key in stale or key in unrecorded]
    failed = wishes.failed_partitions(instance, project)
    joined = join_recorded_models(project, [key for key in due if key not in failed])
    return [key for key in due if key not in joined]


class _Launcher:
    def __init__(self, project: Project, instance: dg.DagsterInstance) -> None:
        self._project, self._instance = project, instance
        self._definitions = build_definitions(project.root, project.limit)
        self._tags = COMMAND_TAG | ({PARTIAL_TAG: f"limit {project.limit}"} if project.limit else {})

    def run_stage(self, name: str) -> None:
        job = self._definitions.resolve_job_def(name)
        if failure := _failure(job.execute_in_process(_QUIET, self._instance, tags=self._tags, raise_on_error=False)):
            raise failure

    def ask_models(self, keys: list[str], asking: dict[str, Any]) -> dict[str, str]:
        config = _QUIET | {"ops": {"predictions": {"config": asking}}}
        cluster = self._project.config.cluster
        if cluster.broker:
            with ThreadPoolExecutor(cluster.parallel_models) as pool:
                failures = list(pool.map(lambda key: self._on_worker(key, config), keys))
        else:
            job = self._definitions.resolve_job_def(jobs.ask_model.name)
            run = partial(job.execute_in_process, config, self._instance, tags=self._tags, raise_on_error=False)
            failures = [_failure(run(partition_key=key)) for key in keys]
        return {key: str(failure) for key, failure in zip(keys, failures, strict=True) if failure}

    def _on_worker(self, key: str, config: dict[str, Any]) -> TcmqaError | None:
        """From a process of its own, since Celery's client cannot be shared between threads."""
        tags = self._tags | {"dagster/partition": key}
        with closing(Worker()) as process:
            (failure,) = process.stream(_send_to_worker, self._project.root, self._project.limit, config, tags)
        return cast("TcmqaError | None", failure)


def _send_to_worker(
    root: Path, limit: int | None, config: dict[str, Any], tags: dict[str, str]
) -> Iterator[TcmqaError | None]:
    job = dg.build_reconstructable_job(
        "tcmqa_assets.building", "ask_model_job", reconstructable_kwargs={"root": str(root), "limit": limit}
    )
    with open_instance(Project(root)) as instance:
        yield _failure(dg.execute_job(job, instance, config, tags=tags))


def _failure(result: Any) -> TcmqaError | None:
    if result.success:
        return None
    for event in result.get_step_failure_events():
        data = event.step_failure_data
        if told := data.user_failure_data:
            is_usage = "wrong_usage" in told.metadata and told.metadata["wrong_usage"].value
            return UsageError(told.description) if is_usage else TcmqaError(told.description or event.step_key)
        if data.error_source and data.error_source.name == "INTERRUPT":
            raise KeyboardInterrupt  # Dagster fails only this step, and the next model would start
        message = (data.error.cause or data.error).message.strip()
        return TcmqaError(disk_fault(message) or f"{event.step_key} failed: {message}")
    return TcmqaError("the run failed outside any step; `tcmqa ui` shows its log")


def open_ui(project: Project, port: int) -> None:
    """Becomes `dagster dev` on this project, which also runs the daemon for sensors and schedules."""
    _hold_ui_lock(project)
    _end_orphans(project)
    with open_instance(project) as instance:
        tidy_up_unless_busy(instance, project, seconds_to_start=0)
    if not port:  # Dagster would take 0 for its default
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
    print(f"Dagster is starting at http://127.0.0.1:{port}", flush=True)
    scripts = Path(sys.executable).parent
    variables = {"DAGSTER_HOME": str(project.dagster_home), PROJECT_VARIABLE: str(project.root)}
    variables[_UI_VARIABLE] = str(project.root)
    variables["PATH"] = f"{scripts}{os.pathsep}{os.environ.get('PATH', '')}"
    os.chdir(project.dagster_home)  # not the project, whose files could shadow modules
    arguments = ["-m", "dagster", "dev", "-m", "tcmqa_assets.definitions", "--host", "127.0.0.1", "--port", str(port)]
    # Dagster stops by SIGINT, which a shell ignores for a background job.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.execve(sys.executable, [sys.executable, *arguments], os.environ | variables)


def _hold_ui_lock(project: Project) -> None:
    """For as long as this process lives, also after it has become Dagster. Two daemons would start each run twice."""
    import fcntl  # not on every system, and only the UI needs it

    path = project.lock("ui.lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UsageError("`tcmqa ui` is already open on this project; use that one, or stop it first") from None
    os.set_inheritable(descriptor, True)


def _end_orphans(project: Project) -> None:
    """A killed UI leaves its daemon and web server, which would hold the port and start each run a second time."""
    orphans = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get(_UI_VARIABLE) == str(project.root):
                process.kill()
                orphans.append(process)
    psutil.wait_procs(orphans, timeout=3)


def run_worker(project: Project, name: str) -> None:
    if not project.config.cluster.broker:
        raise UsageError('a worker needs a broker: set [cluster] broker = "redis://HOST:6379/0" in tcmqa.toml')
    serve_worker(project.config.cluster.broker, name)

import os
import time
from functools import partial

import pytest

import synthetic
from support import publish
from tcmqa.core import helpers
from tcmqa.core.progress import Listener, listening, notice
from tcmqa.core.project import Project
from tcmqa.core.stage import Workbench
from tcmqa.corpus.all_items import corpus
from tcmqa.errors import InputError
from tcmqa.evaluation.predictions import recorded_models
from tcmqa.evaluation.predictions.attempts import predict
from tcmqa.evaluation.predictions.stored_replies import predictions


@pytest.fixture(autouse=True)
def always_helped(monkeypatch):
    monkeypatch.setattr(helpers, "_BYTES_PER_HELPER", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def wait_until(has_happened):
    deadline = time.monotonic() + 60
    while not has_happened():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Heard(Listener):
    def __init__(self):
        self.messages = []

    def notice(self, message):
        self.messages.append(message)


def test_a_helper_works_from_the_end_outlives_a_crash_and_passes_on_notices():
    jobs = [partial(notice, "first"), partial(notice, "second"), partial(os._exit, 1), partial(notice, "last")]
    with listening(heard := Heard()), helpers.helped(jobs, 100):
        wait_until(lambda: len(heard.messages) == 2)
    assert heard.messages == ["last", "second"]


def test_a_failure_of_the_caller_does_not_wait_for_the_helper(tmp_path):
    slow = partial(exec, f"import time; open({str(tmp_path / 'started')!r}, 'w'); time.sleep(600)")
    with pytest.raises(InputError), helpers.helped([slow, slow], 100):
        wait_until((tmp_path / "started").exists)
        raise InputError("bad")


def test_what_helpers_build_gives_the_same_numbers(simulated, tmp_path, monkeypatch):
    def parts_by_a_helper(work, label, wanted):
        """The caller starts only when the last part is there."""
        folder, first = work.part_folder(wanted[-1].name, wanted[-1].inputs), wanted[0]

        def build():
            wait_until(folder.exists)
            return first.build()

        return parts(work, label, [first._replace(build=build), *wanted[1:]])

    parts = Workbench.parts
    monkeypatch.setattr(Workbench, "parts", parts_by_a_helper)
    synthetic.make_project(root := tmp_path / "helped", 480, models=4, raters=14)
    corpus(project := Project(root))
    models = project.config.scored_models

    def predict_once_helped(project, key):
        wait_until(lambda: predictions.found(Project(root), models[-1]))
        return predict(project, key)

    monkeypatch.setattr(recorded_models, "predict", predict_once_helped)
    assert recorded_models.join_recorded_models(project, models) == models
    query = "FROM numbers ORDER BY metric_id"
    with publish(root) as with_help, publish(simulated) as alone:
        assert with_help.rows(query) == alone.rows(query)

"""Work that is killed inside each named stage in turn: `killed_run.py PROJECT SEED STAGE...`. Prints how each ended."""

import os
import random
import signal
import sys
import threading

from tcmqa.core.project import Project
from tcmqa.core.stage import Stage
from tcmqa.evaluation.predictions.attempts import predict
from tcmqa.web.report.report_pages import report

root, seed, *names = sys.argv[1:]
call = Stage.__call__


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def call_until_killed(self, *arguments, **options):
    if self.name == name and self.key(*arguments):  # all before it is built
        threading.Timer(random.Random(seed + name).uniform(0, 0.05), die).start()
    return call(self, *arguments, **options)


Stage.__call__ = call_until_killed
for name in names:  # noqa: B007
    if not (child := os.fork()):  # so that the imports are paid for once
        for stage in report.lineage():
            if stage.is_per_model:
                predict(Project(root), "served")
            else:
                stage(Project(root))
        threading.Event().wait(1)  # a stage that was quick must still end in the kill
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.stdin.readline()

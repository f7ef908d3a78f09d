"""A run killed inside each named step in turn: `killed_run.py PROJECT SEED STEP...`. Each prints how it ended."""

import os
import random
import signal
import sys
import threading

import tcmqa.api
import tcmqa_assets.launching  # noqa: F401  # imported once, for all the runs
from tcmqa_assets.resources import ProjectResource

project, seed, *steps = sys.argv[1:]
opened = ProjectResource.opened


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def opened_until_killed(self, context):
    if context.op_def.name == step:
        threading.Timer(random.Random(seed + step).uniform(0, 0.15), die).start()
    return opened(self, context)


ProjectResource.opened = opened_until_killed
for step in steps:  # noqa: B007
    if not (child := os.fork()):
        tcmqa.run(project)
        threading.Event().wait(1)  # a step that was quick must still end in the kill
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.stdin.readline()

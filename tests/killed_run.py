"""A run that is killed inside a named step: `killed_run.py PROJECT STEP SEED`."""

import os
import random
import signal
import sys
import threading

import tcmqa
from tcmqa_assets.resources import ProjectResource

project, step, seed = sys.argv[1:]
opened = ProjectResource.opened


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def opened_until_killed(self, context):
    if context.op.name == step:
        threading.Timer(random.Random(seed + step).uniform(0, 0.15), die).start()
    return opened(self, context)


ProjectResource.opened = opened_until_killed
tcmqa.run(project)
threading.Event().wait(1)  # a step that was quick must still end in the kill

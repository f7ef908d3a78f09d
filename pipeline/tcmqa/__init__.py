"""From Traditional Chinese Medicine exam PDFs to an auditable LLM benchmark.

The public surface is what this module names, `tcmqa.scorers`, `tcmqa.formats` and `tcmqa.engines`.
All else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tcmqa.errors import TcmqaError, UsageError

if TYPE_CHECKING:
    from tcmqa.api import DryRun, Release, RunResult, dry_run, init, open_release, run

__all__ = ["DryRun", "Release", "RunResult", "TcmqaError", "UsageError", "dry_run", "init", "open_release", "run"]


def __getattr__(name: str) -> Any:
    """On first use, so that `tcmqa --help` and worker processes start quickly."""
    if name in __all__:
        return getattr(import_module("tcmqa.api"), name)
    raise AttributeError(f"module 'tcmqa' has no attribute '{name}'")

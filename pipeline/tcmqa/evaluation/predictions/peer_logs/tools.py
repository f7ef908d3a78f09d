"""Which tool wrote a file, by how the file begins."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from tcmqa.evaluation.predictions.peer_logs import evalscope, inspect_ai, lm_eval, opencompass
from tcmqa.evaluation.predictions.peer_logs.log_rows import LogRow

LM_EVAL, INSPECT, EVALSCOPE, OPENCOMPASS = "lm-eval", "Inspect", "EvalScope", "OpenCompass"
_START_BYTES = 256 * 1024
# In JSON, a quote that no backslash precedes is not inside a string.
_KEY = re.compile(rb'(?<!\\)"([\w -]{1,30})"\s*:')


class Tool(NamedTuple):
    name: str
    read: Callable[[Path], Iterator[LogRow]]
    keys: str  # that its files have, and tables of replies do not


_INSPECT = Tool(INSPECT, inspect_ai.read, "eval run_id task_id model_args")
_TOOLS = (
    _INSPECT,
    Tool(LM_EVAL, lm_eval.read, "doc_id doc arguments resps"),
    Tool(EVALSCOPE, evalscope.read, "index model_output stop_reason messages"),
    Tool(EVALSCOPE, evalscope.read, "index sample_score sample_id"),
    Tool(EVALSCOPE, evalscope.read, "raw_input answer_id subset_name"),
    Tool(OPENCOMPASS, opencompass.read_results, "details origin_prediction"),
    Tool(OPENCOMPASS, opencompass.read_results, "details example_abbr"),
    Tool(OPENCOMPASS, opencompass.read_results, "details prompt pred refr"),
    Tool(OPENCOMPASS, opencompass.read, "0 origin_prompt prediction"),
    Tool(OPENCOMPASS, opencompass.read, "0 PPL prompt"),
    Tool(OPENCOMPASS, opencompass.read, "idx origin_prompt prediction"),
)


def tool_of(path: Path) -> Tool | None:
    suffix = path.suffix.lower()
    if suffix == ".eval":
        return _INSPECT
    if suffix not in (".json", ".jsonl", ".ndjson"):
        return None
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
        if len(start) == _START_BYTES:  # a long thought may stand before the keys that tell
            start += file.readline(32 * _START_BYTES)
    keys = {key.decode() for key in set(_KEY.findall(start))}
    return next((tool for tool in _TOOLS if keys.issuperset(tool.keys.split())), None)

"""What the benchmarks share: real items, and timed commands."""

import json
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

DATA = Path(os.environ.get("TCMQA_TEST_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
TCMQA = str(Path(sys.executable).with_name("tcmqa"))
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def real_rows(name: str) -> list[dict[str, Any]]:
    """A public bank's rows, shuffled the same way each time."""
    path = DATA / "banks" / name
    if not path.exists():
        sys.exit(f"{path} is missing; set TCMQA_TEST_DATA to the folder of public test data (docs/measurements.md)")
    text = path.read_text(encoding="utf-8")
    rows = json.loads(text) if path.suffix == ".json" else [json.loads(line) for line in text.splitlines() if line]
    random.Random(0).shuffle(rows)
    return rows


def make_project(root: Path, config: str, **banks: list[dict[str, Any]]) -> Path:
    (root / "sources").mkdir(parents=True)
    (root / "tcmqa.toml").write_text(config, encoding="utf-8")
    for name, rows in banks.items():
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        (root / "sources" / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    return root


def model_entry(name: str, dtype: str = "float32") -> str:
    return f'[models.model]\nname = "{name}"\nengine = "transformers"\ndevice = "cpu"\ndtype = "{dtype}"\n'


def timed(*command: object) -> tuple[float, str]:
    """Seconds from start to exit, and what it printed."""
    started = time.perf_counter()
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-3000:]}")
    return time.perf_counter() - started, done.stdout


def start_server(*arguments: object) -> tuple[subprocess.Popen[str], int]:
    """A tcmqa command that serves, and the port that it announces."""
    server = subprocess.Popen([TCMQA, *map(str, arguments)], stdout=subprocess.PIPE, text=True)
    assert server.stdout
    announced = re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline())
    if not announced:
        raise RuntimeError(f"tcmqa {arguments[0]} did not start")
    return server, int(announced[1])

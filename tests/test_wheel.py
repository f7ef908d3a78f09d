"""What users install is the wheel, which must hold the templates, catalogues, SQL and the demo."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

USE = """
import shutil, sys
from pathlib import Path
import tcmqa, tcmqa_assets, tcmqa_schemas
from tcmqa.cli import app

assert all(package.__file__.startswith(sys.argv[1]) for package in (tcmqa, tcmqa_assets, tcmqa_schemas))
tcmqa.init(".")
for paper in (Path(tcmqa.__file__).parent / "demo").glob("*.pdf"):
    shutil.copy(paper, "sources")
for command in ("run", "site", "export"):
    app([command], standalone_mode=False)
"""


def test_the_wheel_runs_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, Path(__file__).parents[1]]
    subprocess.run(build, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(installed := tmp_path / "installed")
    (project := tmp_path / "project").mkdir()
    variables = os.environ | {"PYTHONPATH": str(installed)}
    done = subprocess.run(
        [sys.executable, "-c", USE, installed], cwd=project, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "题库构成" in (project / "results" / "site" / "index.zh-Hans.html").read_text("utf-8")

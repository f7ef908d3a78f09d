import os
import shutil
import sys
import tempfile

import hypothesis
import pytest

from stand_ins import ChatServer
from support import DATA, publish
from tcmqa.core.collector import collect_seldom
from tcmqa.core.plugins import engine_kind
from tcmqa.formats.registry import open_formats

collect_seldom()
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_thread_per_model():
    """Tests run side by side, and spinning threads would starve each other."""
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as own:
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("TMPDIR", own)  # device locks live there
        patch.setattr(tempfile, "tempdir", own)
        yield


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("the public test data is absent; set TCMQA_TEST_DATA")
    return DATA


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project" / "sources").mkdir(parents=True)
    (tmp_path / "project" / "tcmqa.toml").touch()
    return tmp_path / "project"


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """Installs `my_package`, for child processes too."""

    def forget():
        sys.modules.pop("my_package", None)
        open_formats.cache_clear()
        engine_kind.cache_clear()

    def install(code, entry_points):
        site = tmp_path / "site"
        (site / "my_package-1.dist-info").mkdir(parents=True)
        (site / "my_package.py").write_text(code, encoding="utf-8")
        (site / "my_package-1.dist-info" / "METADATA").write_text("Name: my_package\nVersion: 1\n")
        (site / "my_package-1.dist-info" / "entry_points.txt").write_text(entry_points)
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        forget()

    yield install
    forget()


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


@pytest.fixture(scope="session")
def simulated_original(tmp_path_factory):
    import synthetic

    folder = tmp_path_factory.mktemp("simulated")
    synthetic.make_project(folder, 480, models=4, raters=14)
    publish(folder).close()
    return folder


@pytest.fixture
def simulated(simulated_original, tmp_path):
    """A published project with a PDF, banks, four recorded models and simulated raters."""
    return shutil.copytree(simulated_original, tmp_path / "simulated", symlinks=True)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])

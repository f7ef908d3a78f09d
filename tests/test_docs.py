"""The manual's examples run, and its references are complete."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import typer

from support import bank, configure, items, metric, publish, recorded
from tcmqa.cli import app
from tcmqa.core.config import Config, validated
from tcmqa.core.project import Project
from tcmqa.inference.model_entries import add_model
from tcmqa.release.results import Results
from tcmqa_schemas import load_schema

REPOSITORY = Path(__file__).parents[1]
PAGES = [*REPOSITORY.glob("README*.md"), *REPOSITORY.glob("docs/*.md")]


def blocks(language, page="*.md"):
    texts = (path.read_text(encoding="utf-8") for path in sorted(PAGES) if path.match(page))
    return [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


@pytest.mark.parametrize("block", blocks("toml"))
def test_config_examples_are_valid(block):
    assert validated(tomllib.loads(block), Config) != Config()


def test_commands_in_examples_parse():
    calls = [call for block in blocks("sh") for call in re.findall(r"\btcmqa ([^&#\n]+)", block)]
    assert len(calls) > 20
    for call in calls:
        command, words = typer.main.get_command(app), shlex.split(call)
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
        assert command.callback, call
        command.make_context("tcmqa", words)


def test_every_setting_is_documented_and_in_the_schema():
    text = (REPOSITORY / "docs" / "config.md").read_text(encoding="utf-8")
    schema = Config.model_json_schema()
    names = [name for section in (schema, *schema["$defs"].values()) for name in section["properties"]]
    assert [name for name in names if not re.search(rf"[`\[.]{name}\b", text)] == []
    assert load_schema("config") == schema


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!https)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert [link for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.slow
def test_queries_and_the_python_api(simulated, monkeypatch):
    without_rows = [query for query in blocks("sql") if not Results(simulated).rows(query)]
    # This project has no training data, named slice or partial model.
    assert all(re.search("overlaps|named=|'common'", query) for query in without_rows)
    monkeypatch.chdir(simulated)
    names = {}
    exec(blocks("python", "commands.md")[0] + blocks("python", "formats.md")[0], names)
    assert len(names["board"]) == 4


def test_the_mappings_of_public_tasks(data, root, monkeypatch):
    shutil.copytree(data / "tasks" / "mtcmb", root / "sources", dirs_exist_ok=True, copy_function=shutil.copyfile)
    shutil.copyfile(data / "tasks" / "tcm-best4sdt" / "TCM_SDT.json", root / "TCM_SDT.json")
    configure(root, blocks("toml", "formats.md")[0])
    monkeypatch.chdir(root)
    exec(blocks("python", "formats.md")[1], {})
    results = publish(root)
    assert results.value("SELECT count(*) FROM tasks") == 7
    assert results.value("SELECT count(*) FROM rejections") < 0.01 * results.value("SELECT count(*) FROM items")


def test_a_format_from_another_package(root, plug_in):
    plug_in(blocks("python", "formats.md")[2], "[tcmqa.formats]\nquantity = my_package:FORMAT")
    bank(root, [{"id": at, "format": "quantity", "question": f"第{at}问", "answer": "10"} for at in range(2)])
    recorded(root, "m", [{"id": 0, "output": "约 10.5 克"}, {"id": 1, "output": "不知道"}])
    results = publish(root)
    assert metric(results, "m", "close")["value"] == 0.5
    assert results.value("SELECT count(*) FROM metric_rows JOIN leaderboard USING (metric_id)") == 2


def test_an_engine_from_another_package(root, plug_in):
    plug_in(blocks("python", "models.md")[0], "[tcmqa.engines]\nconstant = my_package:ENGINE")
    rows = bank(root, items(200))
    add_model(Project(root), "baseline", engine="constant")
    results = publish(root)
    expected = sum(row["answer"] == "A" for row in rows)
    assert results.value("SELECT count(*) FROM predictions WHERE output = 'A'") == 200
    assert metric(results, "baseline")["value"] == pytest.approx(expected / 200)
    assert "library:my_package 1.0" in results.value("SELECT signature FROM signatures WHERE model = 'baseline'")


def test_the_chinese_tutorial_has_the_english_ones_examples():
    assert all(
        blocks(language, "tutorial.zh.md") == blocks(language, "tutorial.md") != [] for language in ("sh", "toml")
    )

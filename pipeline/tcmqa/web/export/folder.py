"""Assemble the export."""

from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa
import pyarrow.compute as pc
import tomlkit
import yaml

from tcmqa.core.config import CONFIG_NAME
from tcmqa.core.storage.files import replacing, write_json
from tcmqa.errors import UsageError
from tcmqa.readers.documents.catalogue import EXPORT_MARKER
from tcmqa.readers.tabular.safe_csv import write_csv
from tcmqa.release.public import check_closed_sources, has_closed_examples
from tcmqa.release.release_warnings import partial_notice
from tcmqa.release.results import Results
from tcmqa.web.export import data
from tcmqa.web.export.lm_eval_task import write_lm_eval_task
from tcmqa.web.export.table_formats import as_markdown, markdown_text, write_tables
from tcmqa.web.report.board import boards
from tcmqa.web.report.sections import sections_of

_OUR_FILES = {"README.md", CONFIG_NAME, EXPORT_MARKER, "synonyms.csv", "decisions.toml"}
_OURS = _OUR_FILES | {"sources", "responses", "outputs", "tables", "lm_eval"}
_CORPUS, _RESPONSES = "sources/corpus.parquet", "responses/responses.parquet"


def export_release(results: Results, folder: Path) -> int:
    """Returns how many items' text was withheld. Replaces an earlier export, and nothing else."""
    present = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    if folder.is_file() or (present and (EXPORT_MARKER not in present or present - _OURS)):
        raise UsageError(f"{folder} holds files that are not an earlier export's; name a new folder")
    if not results.value("SELECT count(*) FROM tasks"):
        raise UsageError("the release has no scored items to export")
    check_closed_sources(results)
    loader = jinja2.PackageLoader("tcmqa.web.export")
    templates = jinja2.Environment(loader=loader, trim_blocks=True, keep_trailing_newline=True)
    templates.filters["text"] = markdown_text
    query = (
        "SELECT m.*, list(protocol ORDER BY protocol != 'tcmqa') AS protocols FROM "
        "models m JOIN signatures USING (model) GROUP BY ALL ORDER BY model"
    )
    models = results.rows(query)
    with replacing(folder.resolve()) as temporary:
        corpus = data.write_corpus(results, temporary / _CORPUS)
        files = {"corpus": _CORPUS}
        if data.write_responses(results, temporary / _RESPONSES):
            files["responses"] = _RESPONSES
        for model in models:
            files[f"outputs-{model['model']}"] = model["path"] = f"outputs/{model['model']}.parquet"
            data.write_outputs(results, model["model"], temporary / model["path"])
        write_tables(results, temporary / "tables")
        _write_config(results, models, temporary)
        _write_decisions(corpus, temporary)
        withheld = sum(corpus["withheld"].to_pylist())
        facts = {
            "items": len(corpus),
            "withheld": withheld,
            "has_closed_examples": has_closed_examples(results),
            "has_responses": "responses" in files,
            "has_outputs": bool(models),
            "has_task": write_lm_eval_task(results, temporary / "lm_eval", templates),
        }
        card = templates.get_template("README.md").render(facts | _card_facts(results, files))
        (temporary / "README.md").write_text(card, encoding="utf-8")
        write_json(temporary / EXPORT_MARKER, {name: results.info[name] for name in ("release_id", "is_partial")})
    return withheld


def _write_config(results: Results, models: list[dict[str, Any]], folder: Path) -> None:
    settings = results.settings
    scoring = {name: value for name, value in settings["scoring"].items() if name != "synonyms"}
    if synonyms := settings["rules"]["synonyms"]:
        write_csv(folder / "synonyms.csv", ["# label", "standard"], synonyms.items())
        scoring["synonyms"] = "synonyms.csv"
    described = ("name", "family", "parameters", "revision", "protocols", "path")
    entries = {m["model"]: {"engine": "recorded"} | {name: m[name] for name in described if m[name]} for m in models}
    config = {
        "version": 1,
        "report": {"title": results.info["title"] + (" (partial)" if results.info["is_partial"] else "")},
        "dedup": {"near": False},
        "scoring": scoring,
        "protocols": {name: _for_reading(protocol) for name, protocol in results.protocols.in_full().items()},
        "study": {"raters": settings["study"]["raters"]},
        "models": entries,
    }
    (folder / CONFIG_NAME).write_text(tomlkit.dumps(config), encoding="utf-8")


def _write_decisions(corpus: pa.Table, folder: Path) -> None:
    """Only a decision can say that either of two answers is right."""
    either = {
        row["id"]: {"item": row["id"], "action": "correct", "answer": row["answer"], "also_right": row["also_right"]}
        for row in corpus.filter((pc.field("also_right") != "") & ~pc.field("withheld")).to_pylist()
    }
    if either:
        decisions = [decision | {"reason": "as in the exported release"} for decision in either.values()]
        (folder / "decisions.toml").write_text(tomlkit.dumps({"version": 1, "decision": decisions}), encoding="utf-8")


def _for_reading(protocol: dict[str, Any]) -> dict[str, Any]:
    """The settings by which recorded replies are scored."""
    return {name: protocol[name] for name in ("base", "thinking", "stop", "samples", "reading") if name in protocol}


def _card_facts(results: Results, files: dict[str, str]) -> dict[str, Any]:
    query = """
        SELECT path, sha256, license, credit, redistribute, count(DISTINCT item_id) AS n
        FROM documents JOIN item_sources USING (document_id) JOIN items USING (item_id) WHERE scored
            GROUP BY ALL ORDER BY path
    """
    configs = [{"config_name": name, "data_files": [{"split": "test", "path": path}]} for name, path in files.items()]
    configs[0]["default"] = True  # type: ignore[assignment]
    header = {
        "pretty_name": results.info["title"],
        "language": ["zh"],
        "license": "other",
        "task_categories": ["question-answering"],
        "configs": configs,
    }
    leaderboard = sections_of(boards(results)[0], results)[0].tables
    return {
        "header": yaml.safe_dump(header, allow_unicode=True, sort_keys=False),
        "info": results.info,
        "thinking": results.protocols.tcmqa.thinking,
        "partial": partial_notice(results),
        "sources": results.rows(query),
        "leaderboard": as_markdown(leaderboard[0]) if leaderboard else "",
    }

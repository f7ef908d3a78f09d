"""Cheap signs that a project has changed, for sensors. They read no document and ask no model."""

from tcmqa.predictions.recorded_files import recorded_paths
from tcmqa.predictions.running import outcome_path, stale_models
from tcmqa.project import Project
from tcmqa.storage.files import digest, read_json, stat_signature, visible_files, write_json
from tcmqa.study.database import response_count, study_paths

_CORPUS_SETTINGS = {"sources", "extract", "dedup", "recognition"}


def sources_state(project: Project) -> str:
    """Of all that the corpus is made from."""
    config = project.config
    named = filter(None, (config.scoring.synonyms, config.recognition.vocabulary))
    files = [*visible_files(project.sources), project.decisions, *(project.root / name for name in named)]
    extractor = config.models[config.extract.model].model_dump() if config.extract.model else None
    return digest(stat_signature(files, project.root), config.model_dump(include=_CORPUS_SETTINGS), extractor)


def note_corpus(project: Project, fingerprint: str) -> None:
    write_json(project.cache / "corpus.json", {"fingerprint": fingerprint, "sources": sources_state(project)})


def built_corpus(project: Project) -> str | None:
    """The corpus's fingerprint, if it has been built from the sources as they are now."""
    noted = read_json(project.cache / "corpus.json")
    return noted["fingerprint"] if noted and noted["sources"] == sources_state(project) else None


def model_state(project: Project, key: str, corpus: str) -> str:
    config = project.config
    files = stat_signature(recorded_paths(project, config.models[key]), project.root)
    return digest(
        config.models[key].model_dump(),
        files,
        corpus,
        config.protocols.model_dump(),
        config.prompts,
        config.scoring.joint,
    )


def due_models(project: Project, changed: list[str]) -> list[str]:
    """Of the models whose state a sensor has not seen, those with work to do; `tcmqa run` may have done it."""
    return [key for key in stale_models(project) if key in changed] if changed else []


def results_state(project: Project, corpus: str) -> str:
    """Of all that the release is made from."""
    outcomes = [outcome_path(project, key) for key in project.config.scored_models]
    files = stat_signature([*visible_files(project.responses), project.decisions, *outcomes], project.root)
    studies = {path.name: response_count(path) for path in study_paths(project)}
    return digest(corpus, files, studies, project.config.model_dump())

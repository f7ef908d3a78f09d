"""The config and its smaller sections. schemas/tcmqa_schemas/config.schema.json is generated from here."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

from pydantic import Field

from tcmqa.core.config import prompt_templates
from tcmqa.core.config.conditions import condition_fault
from tcmqa.core.config.model_spec import ModelSpec, Points
from tcmqa.core.config.protocols import Protocols
from tcmqa.core.config.sections import SLUG, Mistake, Positive, Settings, Share, closest

PRACTITIONERS = "practitioners"
_SLICE_NAME = re.compile(r"[\w.-]{1,64}")

BankField = Literal[
    "id", "case", "question", "options", "answer", "explanation", "difficulty", "subject", "task", "format"
]
OptionCount = Annotated[int, Field(ge=2, le=10)]


class SourceSpec(Settings):
    options: OptionCount | Annotated[list[OptionCount], Field(min_length=1)] | None = None
    keys: list[str] | None = None
    task: str | None = None
    format: str | None = None
    subject: str | None = None
    asks_for: str | None = None
    entity_types: list[str] | None = None
    columns: dict[BankField, str | list[str]] = {}
    header: bool = True
    answer_base: Literal[0, 1] | None = None
    marked_answers: bool = False
    encoding: str | None = None
    ocr: Literal["auto", "always", "never"] = "auto"
    skip: bool = False
    role: Literal["items", "examples"] = "items"
    license: str | None = None
    credit: str | None = None
    redistribute: bool = True
    dataset: str | None = None
    revision: str | None = None
    files: str = "*"

    @property
    def option_counts(self) -> list[int]:
        """Empty where the config does not say."""
        return [self.options] if isinstance(self.options, int) else sorted(set(self.options or []))


class Prompting(Settings):
    """The settings that decide what models are asked."""

    protocols: Protocols
    prompts: dict[str, str]
    joint: bool


class SliceSpec(Settings):
    where: str


class Extract(Settings):
    model: str | None = None
    mode: Literal["layout", "assisted", "llm", "both"] | None = None
    chunk_characters: Annotated[int, Field(ge=200)] = 1500
    max_new_tokens: Positive = 4096
    page_timeout: Annotated[float, Field(gt=0)] = 120

    @property
    def chosen_mode(self) -> str:
        return self.mode or ("assisted" if self.model else "layout")


class Dedup(Settings):
    near: bool = True
    similarity: Annotated[float, Field(ge=0.5, le=1)] = 0.95


class ScoringRules(Settings):
    rules: Literal["method", "linglan", "linglan-containment"] = "method"
    tau: Annotated[float, Field(gt=0, le=1)] = 0.7
    synonyms: str | None = None
    joint: bool = True
    resamples: Annotated[int, Field(ge=100)] = 1000
    seed: Annotated[int, Field(ge=0)] = 0


class Study(Settings):
    items: Positive = 6000
    block_size: Positive = 150
    raters: Positive = 3
    flags_to_exclude: Positive = 1
    seed: Annotated[int, Field(ge=0)] = 0


class Hard(Settings):
    models: list[str] = []
    size: Positive = 400
    spread: Literal["variance", "std"] = "variance"
    weight: Annotated[float, Field(ge=0)] = 0.5


class Recognition(Settings):
    tasks: list[str] = []
    encoder: str = "BAAI/bge-base-zh-v1.5"
    revision: str | None = None
    vocabulary: str | None = None
    neighbours: Positive = 1000
    min_cosine: Share = 0.5
    max_cosine: Share = 0.95
    distractors: Annotated[int, Field(ge=1, le=9)] = 3
    seed: Annotated[int, Field(ge=0)] = 0


class Watch(Settings):
    publishers: list[str] = []
    include: list[str] = ["*"]
    exclude: list[str] = ["*GGUF*", "*MLX*"]
    min_parameters: Annotated[float, Field(ge=0)] = 0
    max_parameters: Annotated[float, Field(gt=0)] = 15
    cron: str = "0 6 * * *"
    precision: Points | None = None


class Cluster(Settings):
    broker: str | None = None
    parallel_models: Positive = 1


class Report(Settings):
    title: str = "TCM benchmark"
    show_published: bool = True


class Config(Settings):
    version: int = 1
    sources: dict[str, SourceSpec] = {}
    models: dict[str, ModelSpec] = {}
    protocols: Protocols = Protocols()
    prompts: dict[str, str] = {}
    slices: dict[str, SliceSpec] = {}
    extract: Extract = Extract()
    dedup: Dedup = Dedup()
    scoring: ScoringRules = ScoringRules()
    study: Study = Study()
    hard: Hard = Hard()
    recognition: Recognition = Recognition()
    watch: Watch = Watch()
    cluster: Cluster = Cluster()
    report: Report = Report()

    @property
    def scored_models(self) -> list[str]:
        """A model with `protocols = []` only extracts."""
        return sorted(key for key, spec in self.models.items() if spec.protocols)

    @property
    def prompting(self) -> Prompting:
        return Prompting(protocols=self.protocols, prompts=self.prompts, joint=self.scoring.joint)

    @property
    def published_settings(self) -> dict[str, Any]:
        """What a release records of the config. A model's entry may name a host, and goes into its signature."""
        sources = {pattern: spec.model_dump(exclude_defaults=True) for pattern, spec in self.sources.items()}
        sections = {"prompts", "extract", "dedup", "scoring", "study", "hard", "recognition", "report"}
        if self.slices:  # so that `diff` finds no change from a release that had no such section
            sections.add("slices")
        return self.model_dump(include=sections) | {"protocols": self.protocols.in_full(), "sources": sources}

    def mistakes(self) -> Iterator[Mistake]:
        for key, spec in self.models.items():
            if not SLUG.fullmatch(key) or key == PRACTITIONERS:
                yield Mistake(f'"{key}" cannot be a model key: use letters, digits, "-", "_" and "."')
            yield from (found.within("models", key) for found in spec.mistakes())
            yield from self._unknown_protocols(key)
        yield from (found.within("protocols") for found in self.protocols.mistakes())
        yield from self._shots_without_examples()
        yield from self._wrong_references_to_models()
        for name, own in self.slices.items():
            if not _SLICE_NAME.fullmatch(name):
                yield Mistake(f'"{name}" cannot name a slice: use letters, digits, Chinese, "-", "_" and "."')
            if fault := condition_fault(own.where):
                yield Mistake(fault).within("slices", name, "where")
        for name, template in self.prompts.items():
            try:
                prompt_templates.checked(template, ("question",), ("asks_for", "entity_types"))
            except ValueError as error:
                yield Mistake(f"prompts.{name} {error}")

    def _unknown_protocols(self, key: str) -> Iterator[Mistake]:
        known = self.protocols.names
        for name in self.models[key].protocols:
            if name not in known:
                meant = closest(name, known)
                hint = f'Did you mean "{meant}"?' if meant else f"Known are {', '.join(known)}."
                message = f"there is no [protocols.{name}]. {hint}"
                yield Mistake(message, (("protocols", name),), ("models", key, "protocols"))

    def _shots_without_examples(self) -> Iterator[Mistake]:
        if any(spec.role == "examples" for spec in self.sources.values()):
            return
        roles = (("sources",), *(("sources", pattern, "role") for pattern in self.sources))
        for name in dict.fromkeys(name for spec in self.models.values() for name in spec.protocols):
            if name in self.protocols.names and self.protocols.named(name).shots:
                message = '`shots` needs a source that is set aside for it: [sources."dev.jsonl"] role = "examples"'
                yield Mistake(message, roles, ("protocols", name))

    def _wrong_references_to_models(self) -> Iterator[Mistake]:
        extractor = self.extract.model
        for where, keys in (("extract.model", [extractor]), ("hard.models", self.hard.models)):
            for key in filter(None, keys):
                if key not in self.models:
                    yield Mistake(f'{where} names "{key}", but there is no [models.{key}]', (("models", key),))
        if extractor in self.models and self.models[extractor].named_engine == "recorded":
            yield Mistake("extract.model must be a model that can be asked, not a recorded one")
        if self.extract.chosen_mode != "layout" and not extractor:
            yield Mistake(f'extract.mode = "{self.extract.mode}" needs extract.model', (("extract", "model"),))


def settings_of(path: str, sources: dict[str, SourceSpec]) -> SourceSpec:
    """For a path under sources/: globs and folders in the order written, then its own entry."""
    merged: dict[str, Any] = {}
    for pattern, spec in sorted(sources.items(), key=lambda entry: entry[0] == path):
        if matches(pattern, path):
            merged |= spec.model_dump(exclude_unset=True)
    return SourceSpec(**merged)


def matches(pattern: str, path: str) -> bool:
    """A pattern is a path, a folder or a glob."""
    if path == pattern.rstrip("/") or path.startswith(pattern.rstrip("/") + "/"):
        return True
    return fnmatchcase(path, pattern) or fnmatchcase(path, pattern.replace("**/", ""))

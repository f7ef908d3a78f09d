"""A signature: all that produced a model's numbers under a protocol, as it was really asked."""

import json
from typing import Any

import pyarrow.compute as pc

from tcmqa.corpus.synonyms import matching_rules
from tcmqa.engines import Setup
from tcmqa.engines.server import fields
from tcmqa.predictions.prompts import Part, decoding_of, prompt_settings
from tcmqa.predictions.recorded_files import recorded_files
from tcmqa.project import Project, step
from tcmqa.responses import scored_set
from tcmqa.scoring import ModelResult
from tcmqa.storage.files import digest
from tcmqa.version import VERSION

Facts = dict[str, Any]


@step
def corpus_signature(project: Project) -> str:
    """Of the scored items as they are asked and keyed."""
    items = scored_set(project).table("items", ["item_id", "answer", "scored"]).filter(pc.field("scored"))
    limit = f"|limit:{project.limit}" if project.limit else ""
    return f"tcmqa:{VERSION}|corpus:{digest(items['item_id'].to_pylist(), items['answer'].to_pylist())[:8]}{limit}"


def signature(project: Project, model: str, protocol: str, shown: Facts, full: Facts) -> Facts:
    scoring = project.config.scoring
    shown = {"protocol": protocol, **shown, "bootstrap": f"{scoring.resamples}@{scoring.seed}"}
    text = "|".join(
        [corpus_signature(project), *(f"{name}:{value}" for name, value in shown.items() if value is not None)]
    )
    return {
        "model": model,
        "protocol": protocol,
        "signature": text,
        "settings": json.dumps(shown | full, ensure_ascii=False),
    }


def model_signature(project: Project, result: ModelResult, protocol: str, parts: list[Part]) -> Facts:
    assert result.pinned
    identity, rules = result.pinned.identity, matching_rules(project)
    shown: Facts = {"reading": "careful" if protocol == "reasoning" else "scan", "engine": identity["engine"]}
    if identity["engine"] == "recorded":
        full: Facts = {"replies": sorted(recorded_files(project, result.key).values())}
        shown["replies"] = digest(full)[:8]
    else:
        asked = {"choice" if part.is_choice else "open": prompt_settings(project.config, part) for part in parts}
        setups = _setups(result, protocol)
        full = {"model": identity, "asked": asked, "sent": [setup.sent for setup in setups if setup.sent]}
        shown |= {
            "revision": (identity["revision"] or "unpinned")[:12],
            "dtype": identity["dtype"],
            "setup": digest(identity)[:8],
            "prompt": digest(asked)[:8],
        }
        variants = [_as_shown(project, result, protocol, setup) for setup in setups]
        shown |= _merged(variants)
        full["mixed"] = [name for name in variants[0] if shown[name] != variants[0][name]]
    if not all(part.is_choice for part in parts):
        shown |= {
            "rules": rules.name,
            "tau": rules.tau,
            "synonyms": digest(rules.synonyms)[:8] if rules.synonyms else None,
        }
    return signature(project, result.key, protocol, shown, full)


def _setups(result: ModelResult, protocol: str) -> list[Setup]:
    """Several, if the replies were made over time; an empty one for replies that were stored without."""
    assert result.predictions
    stored = result.predictions.facts["setups"].get(protocol) or [None]
    return [Setup(**json.loads(text or "{}")) for text in stored]


def _as_shown(project: Project, result: ModelResult, protocol: str, setup: Setup) -> Facts:
    spec = project.config.models[result.key]
    sent = setup.sent or fields.required_fields(decoding_of(project.config, protocol))
    if spec.named_engine == "openai" and not setup.sent:
        sent = fields.with_settings(sent, spec.settings)
    temperature = sent.get("temperature")
    return {
        "tokens": fields.token_limit(sent) or "rest of the context",
        "temperature": float(temperature) if isinstance(temperature, int) else temperature,
        "logprobs": sent.get("top_logprobs", 0) if setup.sent else None,
        "sent": digest(sent)[:8] if setup.sent else None,
        "library": setup.library,
        "device": setup.device,
    }


def _merged(variants: list[Facts]) -> Facts:
    """Where the replies differ in something, all its values are named."""
    merged = {}
    for name in variants[0]:
        values = list(dict.fromkeys(variant[name] for variant in variants))
        named = ("unrecorded" if value is None else str(value) for value in values)
        merged[name] = values[0] if len(values) == 1 else " or ".join(named)
    return merged

"""A signature: all that produced a model's numbers under a protocol, as it was really asked."""

import json
from dataclasses import dataclass
from typing import Any

from tcmqa.core.config.model_spec import ModelSpec
from tcmqa.core.config.protocols import STUDY_PROTOCOL
from tcmqa.core.config.settings import PRACTITIONERS, Prompting, ScoringRules
from tcmqa.core.storage.files import digest
from tcmqa.core.storage.outputs import Built
from tcmqa.evaluation.predictions.prompts import Part, decoding_of, parts_of, prompt_settings
from tcmqa.formats import Rules
from tcmqa.inference.engines.interface import Decoding, Setup
from tcmqa.inference.engines.server import fields
from tcmqa.inference.model_pins import PinnedModel
from tcmqa_schemas.corpus import ScoredTask
from tcmqa_schemas.results import InputFile, Signature

Facts = dict[str, Any]


@dataclass(frozen=True)
class Signer:
    scored_set: Built
    prompting: Prompting
    scoring: ScoringRules
    rules: Rules

    def of_practitioners(self, raters: int, has_texts: bool) -> Signature:
        of_texts = {"texts": "mean", **self._matching()} if has_texts else {}
        return self._signature(PRACTITIONERS, STUDY_PROTOCOL, {"raters": raters, **of_texts}, {})

    def of_model(self, model: PinnedModel, predicted: Built) -> list[Signature]:
        """One for each protocol under which it has scored items."""
        kinds = {task.is_choice for task in self.scored_set.rows(ScoredTask)}
        by_protocol: dict[str, list[Part]] = {}
        for part in parts_of(model.handle.spec):
            if part.is_choice in kinds:
                by_protocol.setdefault(part.protocol, []).append(part)
        return [self._under(protocol, parts, model, predicted) for protocol, parts in by_protocol.items()]

    def _signature(self, model: str, protocol: str, shown: Facts, full: Facts) -> Signature:
        shown = {"protocol": protocol, **shown, "bootstrap": f"{self.scoring.resamples}@{self.scoring.seed}"}
        named = [f"{name}:{value}" for name, value in shown.items() if value is not None]
        text = "|".join([self.scored_set.facts["signature"], *named])
        return Signature(model, protocol, text, json.dumps(shown | full, ensure_ascii=False))

    def _under(self, protocol: str, parts: list[Part], model: PinnedModel, predicted: Built) -> Signature:
        identity = model.identity
        shown = self._reading(protocol, predicted) | {"engine": identity["engine"]}
        # Several, if the replies were made over time; an empty one for replies that were stored without.
        setups = [Setup(**json.loads(text or "{}")) for text in predicted.facts["setups"].get(protocol) or [None]]
        if identity["engine"] == "recorded":
            full: Facts = {"replies": sorted(f.sha256 for f in predicted.rows(InputFile) if f.kind == "recorded")}
            shown["replies"] = digest(full)[:8]
            shown |= _merged([{"library": setup.library} for setup in setups]) if setups != [Setup()] else {}
        else:
            asked = {"choice" if part.is_choice else "open": prompt_settings(self.prompting, part) for part in parts}
            full = {"model": identity, "asked": asked, "sent": [setup.sent for setup in setups if setup.sent]}
            shown |= {
                "revision": (identity["revision"] or "unpinned")[:12],
                **({"adapter": identity["adapter"][:12]} if "adapter" in identity else {}),
                "dtype": identity["dtype"],
                "setup": digest(identity)[:8],
                "prompt": digest(asked)[:8],
            }
            shown |= _of_examples(asked, [predicted.parts[part.name] for part in parts if part.is_choice])
            variants = [_as_shown(model.handle.spec, decoding_of(self.prompting, protocol), setup) for setup in setups]
            shown |= _merged(variants)
            full["mixed"] = [name for name in variants[0] if shown[name] != variants[0][name]]
        if precision := model.handle.spec.precision:
            shown["precision"] = f"{precision:g}@{self.scoring.seed}"
        if not all(part.is_choice for part in parts):
            shown |= self._matching()
        return self._signature(model.key, protocol, shown, full)

    def _matching(self) -> Facts:
        synonyms = digest(self.rules.synonyms)[:8] if self.rules.synonyms else None
        return {"rules": self.rules.name, "tau": self.rules.tau, "synonyms": synonyms}

    def _reading(self, protocol: str, predicted: Built) -> Facts:
        """How replies become an item's score. What is not in use is not named."""
        protocols = self.prompting.protocols
        settings = protocols.named(protocol)
        facts: Facts = {"base": protocols.base_of(protocol)} if protocols.is_own(protocol) else {}
        facts["reading"] = settings.reading
        if settings.reading == "first_token":
            facts["multi"] = protocols.reading_of_text(protocol)
        if settings.stop:
            facts["stop"] = digest(settings.stop)[:8]
        if (samples := predicted.facts["samples"].get(protocol, [1])) != [1]:
            facts |= _merged([{"samples": count} for count in samples])
        return facts


def _of_examples(asked: Facts, choice_prompts: list[Built]) -> Facts:
    if not (shots := asked.get("choice", {}).get("shots")):
        return {}
    return {"shots": shots, "examples": choice_prompts[0].facts["examples"][:8]}


def _as_shown(spec: ModelSpec, decoding: Decoding, setup: Setup) -> Facts:
    sent = setup.sent or fields.required_fields(decoding)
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

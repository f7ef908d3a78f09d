"""What a run would ask of a model, and what that would cost. Nothing here asks or loads one."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tcmqa.core.project import Folders, Project
from tcmqa.errors import ModelError
from tcmqa.inference.accounts import accounts_of, spent_by
from tcmqa.inference.asker import Again, unanswered
from tcmqa.inference.engines.interface import Reply, Request
from tcmqa.inference.estimates import estimate
from tcmqa.inference.model_pins import PinnedModel, pin_model, pinned_model
from tcmqa.inference.reply_store import StoredByKey, reply_folder
from tcmqa.inference.spending.tally import Tally, Tokens


@dataclass(frozen=True)
class ModelPlan:
    """Tokens and cost are estimates. None is unknown, or has no price or budget."""

    model: str
    purpose: str  # scoring or extraction
    requests: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    most_output_tokens: int | None = None
    cost: float | None = None
    most_cost: float | None = None
    spent: float | None = None
    budget_left: float | None = None
    currency: str | None = None
    uses_rule: bool = False  # for want of counts of its own
    note: str | None = None


@dataclass
class Forecaster:
    project: Project
    # Entries that differ only in key or protocols share their replies, so the second does not ask the first's.
    _foreseen: dict[Path, set[str]] = field(default_factory=dict)

    def plan(self, key: str, purpose: str, due: Sequence[Request], again: Again, note: str | None = None) -> ModelPlan:
        spec, pinned, stored = self.project.config.models[key], None, dict[str, Reply]()
        try:
            pinned = self._resolved(key)
        except ModelError as error:
            note = f"it cannot be resolved, so a run would fail for it: {error}"
        wanted = unanswered(due, stored, again)
        if pinned:
            folder = reply_folder(self.project, pinned)
            stored, foreseen = StoredByKey(folder).read(), self._foreseen.setdefault(folder, set())
            wanted = [one for one in unanswered(due, stored, again) if again.everything or one.key not in foreseen]
            foreseen.update(request.key for request in wanted)
        spent = self._spent(key, pinned)
        answered = ((request, stored[request.key]) for request in due if request.key in stored)
        tokens = estimate(spec, wanted, answered, spent)
        cost = most_cost = None
        if spec.price:
            cost = Tokens(tokens.input_tokens, tokens.output_tokens).cost(spec.price)
            most_cost = Tokens(tokens.input_tokens, tokens.most_output_tokens).cost(spec.price)
        counts = (len(wanted), tokens.input_tokens, tokens.output_tokens, tokens.most_output_tokens)
        return ModelPlan(key, purpose, *counts, cost, most_cost, *self._standing(key, spent), tokens.uses_rule, note)

    def unknown(self, key: str, why: str) -> ModelPlan:
        spent, left, currency = self._standing(key, self._spent(key, None))
        return ModelPlan(key, "scoring", spent=spent, budget_left=left, currency=currency, note=why)

    def _resolved(self, key: str) -> PinnedModel:
        """As a run would pin it now, but with no pin kept."""
        spec = self.project.config.models[key]
        if pinned := pinned_model(self.project, key, spec):
            return pinned
        with tempfile.TemporaryDirectory() as scratch:
            folders = Folders(self.project.root)
            folders.pins = Path(scratch)
            return pin_model(folders, key, spec)

    def _spent(self, key: str, pinned: PinnedModel | None) -> Tally:
        return spent_by(self.project, accounts_of(self.project, self.project.config.models, pinned)[key])

    def _standing(self, key: str, spent: Tally) -> tuple[float | None, float | None, str | None]:
        """What it has spent, what is left, and in which currency."""
        spec = self.project.config.models[key]
        if not spec.price:
            return None, None, None
        charged = spent.charged().cost(spec.price)
        return charged, None if spec.budget is None else max(spec.budget - charged, 0), spec.price.currency

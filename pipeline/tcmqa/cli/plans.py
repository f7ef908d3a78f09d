"""A dry run's findings, for reading."""

from collections.abc import Iterator

from tcmqa.cli.common import say, show_table
from tcmqa.evaluation.predictions.due_requests import ModelPlan
from tcmqa.inference.estimates import RULE
from tcmqa.inference.spending.tally import money
from tcmqa.run_plan import Plan

_COLUMNS = ["model", "requests", "input tokens", "output tokens", "at most", "cost", "at most", "budget left"]


def show_plan(plan: Plan) -> None:
    say("Dry run: no model was asked, and nothing was published.", "bold")
    if plan.read:
        say(f"Read into the cache: {', '.join(plan.read)}")
    say(f"Stages due: {', '.join(plan.stages) or 'none'}")
    if not plan.models:
        say("There is no model to ask.")
        return
    show_table("Requests due, with estimated tokens and cost", _COLUMNS, map(_row, plan.models))
    say()
    for model in plan.models:
        for warning in _warnings(model):
            say(f"! {model.model}: {warning}", "yellow")
    if own := [model.model for model in plan.models if model.requests and not model.uses_rule]:
        say(f"Estimated from the model's own counts: {', '.join(own)}")
    if by_rule := [model.model for model in plan.models if model.uses_rule]:
        say(f"Estimated by rule, for want of the model's own counts: {', '.join(by_rule)}")
        say(f"The rule: {RULE}. After `tcmqa run --limit 20`, its own counts are used.")


def _row(model: ModelPlan) -> list[str]:
    name = model.model if model.purpose == "scoring" else f"{model.model} ({model.purpose})"
    requests = "unknown" if model.requests is None else f"{model.requests:,}"
    tokens = (model.input_tokens, model.output_tokens, model.most_output_tokens)
    amounts = (model.cost, model.most_cost, model.budget_left)
    return [
        name,
        requests,
        *("" if count is None else f"{count:,}" for count in tokens),
        *("" if amount is None else money(amount, model.currency) for amount in amounts),
    ]


def _warnings(model: ModelPlan) -> Iterator[str]:
    if model.note:
        yield model.note
    left = model.budget_left
    if left is None or model.requests == 0:
        return
    if not left:
        yield "its budget is used up, so it would be asked nothing; raise `budget` to go on"
    elif model.requests and model.cost and model.cost > left:
        yield f"its budget would stop it after about {model.requests * left / model.cost:,.0f} of these requests"
    elif model.most_cost and model.most_cost > left:
        yield "its budget would stop it if its replies are long"

"""The tables `spending` and `prices`, from the spending logs and the config."""

from dataclasses import dataclass
from functools import partial

from tcmqa.core.project import Folders, Project
from tcmqa.core.stage import Observed, Workbench
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.inference.accounts import Account, accounts_of, records_of
from tcmqa_schemas.spending import ModelPrice, Spending


@dataclass(frozen=True)
class Books:
    accounts: dict[str, Account]  # of the models that have been asked
    prices: list[ModelPrice]


@Observed
def books(project: Project) -> Books:
    accounts = accounts_of(project, project.config.models)
    prices = [
        ModelPrice(key, spec.price.input, spec.price.output, spec.price.currency, spec.budget)
        for key, spec in sorted(project.config.models.items())
        if spec.price
    ]
    return Books({key: account for key, account in accounts.items() if account.logs or account.shards}, prices)


def spending_parts(work: Workbench, books: Books) -> dict[str, Built]:
    """By model, so that a log is read again only when its model has been asked."""

    def added_up(model: str, account: Account) -> Output:
        return Output({Spending: spending_rows(work, model, account)})

    parts = {
        f"spending-{model}": work.part(f"spending-{model}", account, partial(added_up, model, account))
        for model, account in books.accounts.items()
    }
    return parts | {"prices": work.part("prices", books.prices, lambda: Output({ModelPrice: books.prices}))}


def spending_rows(project: Folders, model: str, account: Account) -> list[Spending]:
    rows = []
    for record, tally in records_of(project, account):
        is_counted = tally.uncounted < tally.requests
        tokens = [count if count or is_counted else None for count in (tally.input_tokens, tally.output_tokens)]
        rows.append(Spending(model, record, account.logs.get(record), tally.requests, tally.uncounted, *tokens))
    return rows

"""The published tables about what models have spent."""

from typing import Annotated

import pyarrow as pa

from tcmqa_schemas.tables import TableRow, table

_Key = Annotated[str, "The model's key in the config"]


@table("spending")
class Spending(TableRow):
    """What a model spent in one run, whether or not its replies are still used"""

    model: _Key
    record: Annotated[str, "The file under replies/ that has each request: a spending log, or a shard without one"]
    bytes: Annotated[int | None, "How much of a log was read, since one may still be growing", pa.int64()]
    requests: Annotated[int, "How many may have been billed"]
    uncounted: Annotated[int, "How many of those lack a count of their tokens"]
    input_tokens: Annotated[int | None, "Tokens of the prompts, where counted", pa.int64()]
    output_tokens: Annotated[int | None, "Tokens of the replies and their thoughts, where counted", pa.int64()]


@table("prices")
class ModelPrice(TableRow):
    """A model's price and budget, as the config gives them"""

    model: _Key
    input: Annotated[float, "Per million tokens of prompt"]
    output: Annotated[float, "Per million tokens of reply"]
    currency: Annotated[str | None, "Of these, of the budget and of its cost"]
    budget: Annotated[float | None, "The most that it may spend over all runs"]

"""What a model has spent while it is being asked, and whether its budget allows another request."""

import threading
from collections.abc import Iterable

from tcmqa.core.config import ModelSpec
from tcmqa.errors import ModelError
from tcmqa.inference.spending.log import LogWriter
from tcmqa.inference.spending.tally import Counts, Demand, Tally, Tokens, money


class BudgetSpent(ModelError):
    """Asking has stopped, with every reply stored."""


class Meter:
    """A server's engine uses it on another thread than the one that shows progress."""

    def __init__(self, spec: ModelSpec, so_far: Tally | None = None, log: LogWriter | None = None) -> None:
        self._price, self._budget = spec.price, spec.budget
        self._tally, self._log = so_far or Tally(), log
        self._in_flight: dict[int, Demand] = {}
        self._largest: dict[int, int] = {}  # the size of the largest request so far, by its token limit
        self._sent = 0
        self._lock = threading.RLock()

    @property
    def has_budget(self) -> bool:
        return self._budget is not None

    @property
    def is_waiting(self) -> bool:
        """For a request to end."""
        return bool(self._in_flight)

    def start(self, demand: Demand) -> int:
        """Call before sending. Returns the number to end it by."""
        with self._lock:
            self._sent += 1
            if self._log:
                self._log.sent(self._sent, demand)
            self._in_flight[self._sent] = demand
            self._largest[demand.limit] = max(demand.size, self._largest.get(demand.limit, 0))
            return self._sent

    def end(self, number: int, counts: Counts | None) -> None:
        """`counts` is None if it was not billed."""
        with self._lock:
            demand = self._in_flight.pop(number)
            if counts is not None:
                self._tally.add(demand, counts)
            if self._log:
                self._log.ended(number, counts)

    def has_room(self) -> bool:
        """Whether the budget lasts if the requests in flight all turn out dear."""
        if self._budget is None:
            return True
        with self._lock:
            spent = self._spent()
            dearest = max((self._held(Demand(size, limit)) for limit, size in self._largest.items()), default=0)
            if spent + 2 * dearest * len(self._in_flight) < self._budget:
                return True  # so far from the end that they need not be added up
            return spent + sum(map(self._held, self._in_flight.values())) < self._budget

    def room_for(self, demands: Iterable[Demand]) -> int:
        """How many of these may be sent together. Where nothing like one was ever counted, it ends the batch."""
        assert self._budget is not None
        taken, left = 0, self._budget - self._spent()
        for demand in demands:
            if left <= 0:
                break
            taken += 1
            left -= self._held(demand)
            alike = self._tally.by_limit[demand.limit]
            if not alike.counted and not alike.uncounted:
                break
        return taken

    def refusal(self) -> BudgetSpent:
        """In the same words for as long as nothing more is spent, since a release quotes them."""
        assert self._price
        assert self._budget is not None
        currency, estimated = self._price.currency, ""
        if uncounted := self._tally.uncounted:
            estimated = f", with a safe estimate for {uncounted:,} requests whose tokens were not counted"
            estimated += " (no usage was reported, or they ran into `timeout` or a kill)"
        return BudgetSpent(
            f"its budget of {money(self._budget, currency)} is used up: it has spent {money(self._spent(), currency)} "
            f"over all runs{estimated}. Its replies are stored; raise `budget` to go on"
        )

    def progress(self) -> str:
        with self._lock:
            tally = self._tally
            if not self._price:
                tokens = tally.input_tokens + tally.output_tokens
                return f"{tokens:,} tokens spent" if tokens else ""
            spent = f"spent {'about ' if tally.uncounted else ''}"
            if self._budget is None:
                return spent + money(self._spent(), self._price.currency)
            return f"{spent}{money(self._spent())} of {money(self._budget, self._price.currency)}"

    def _spent(self) -> float:
        with self._lock:
            return self._cost(self._tally.charged())

    def _held(self, demand: Demand) -> float:
        return self._cost(self._tally.at_most(demand))

    def _cost(self, tokens: Tokens) -> float:
        return tokens.cost(self._price) if self._price else 0

"""Feeding vLLM, against a stand-in for its engine. tests/test_vllm.py has the real one."""

from types import SimpleNamespace

from tcmqa.inference.engines.vllm_feed import Feed


class Stepper:
    """A row is the number of steps that it takes."""

    def __init__(self):
        self.left, self.running = {}, []

    def add(self, name, row):
        self.left[name] = row

    def has_unfinished_requests(self):
        return bool(self.left)

    def abort_request(self, names):
        self.left = {name: steps for name, steps in self.left.items() if name not in names}

    def step(self):
        self.running.append(len(self.left))
        results = [
            SimpleNamespace(request_id=name, finished=steps == 1, outputs=[name]) for name, steps in self.left.items()
        ]
        self.left = {name: steps - 1 for name, steps in self.left.items() if steps > 1}
        return results


def test_the_queue_stays_full_and_results_come_as_they_finish():
    engine = Stepper()
    assert [row for row, _ in Feed(engine, engine.add, [7, 1, 2, 3], 2).finished()] == [1, 2, 3, 7]
    assert engine.running == [2] * 6 + [1]


def test_a_row_can_be_put_back_after_the_last_result():
    engine, rows = Stepper(), []
    feed = Feed(engine, engine.add, [1], 2)
    for row, _ in feed.finished():
        rows.append(row)
        if row == 1:
            feed.put_first(2)
    assert rows == [1, 2]


def test_a_feed_that_is_given_up_leaves_nothing_behind():
    engine = Stepper()
    feed = Feed(engine, engine.add, [1, 5, 5], 2)
    next(feed.finished())
    feed.close()
    assert not engine.has_unfinished_requests()

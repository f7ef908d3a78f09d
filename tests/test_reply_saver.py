import threading
import time

import pytest

from tcmqa.inference.reply_saver import ReplySaver


def test_at_most_128_replies_are_unsaved_however_slow_the_disk_is():
    saved, added, most = [], 0, 0

    def save(batch):
        time.sleep(0.02)
        saved.extend(batch)

    with ReplySaver(save) as saver:
        for added in range(1, 501):
            most = max(most, added - len(saved))
            saver.add(added, None)
    assert 64 < most <= 128
    assert [request for request, _ in saved] == list(range(1, added + 1))


def test_a_failed_save_stops_the_asking_and_later_replies_are_still_tried():
    batches, has_failed = [], threading.Event()

    def save(batch):
        batches.append(batch)
        if len(batches) == 1:
            has_failed.set()
            raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"), ReplySaver(save) as saver:
        for number in range(1000):
            saver.add(number, None)
            if has_failed.is_set():
                time.sleep(0.05)
    assert len(batches) == 2
    assert len(batches[1]) <= 64

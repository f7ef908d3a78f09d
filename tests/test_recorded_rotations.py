import pytest

from support import bank, metric, publish, recorded
from tcmqa.errors import ModelError

OPTIONS = ["心", "肝", "脾", "肺", "肾"]
BACKWARDS = OPTIONS[::-1]


def rows(named):
    """Each picks 肝, from the second copy's options as they are turned."""
    turned = [BACKWARDS[turn:] + BACKWARDS[:turn] for turn in range(5)]
    return [
        {"protocol": "rotation", "rotation": turn, "output": "ABCDE"[shown.index("肝")]} | named(turn, shown)
        for turn, shown in enumerate(turned)
    ]


@pytest.fixture
def copies(root):
    first = {"id": "a", "question": "主藏血的脏是", "options": OPTIONS, "answer": "B"}
    bank(root, [first, first | {"id": "b", "options": BACKWARDS, "answer": "D"}])


def test_rotations_are_read_in_the_order_that_their_rows_name(root, copies):
    namings = {
        "by_id": lambda turn, shown: {"id": "b"},
        "as_asked": lambda turn, shown: {"question": "主藏血的脏是", "options": shown},
        "unturned": lambda turn, shown: {"id": "a", "options": BACKWARDS},
    }
    for name, named in namings.items():
        recorded(root, name, rows(named), 'protocols = ["rotation"]')
    results = publish(root)
    assert [metric(results, name)["value"] for name in namings] == [1, 1, 1]


def test_orders_that_are_neither_alike_nor_all_different_fail_the_model(root, copies):
    recorded(root, "m", rows(lambda turn, shown: {"id": "ab"[turn % 2]}), 'protocols = ["rotation"]')
    with pytest.raises(ModelError, match="unclear how they were asked"):
        publish(root)

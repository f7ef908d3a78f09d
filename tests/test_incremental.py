"""Whatever is edited, in whatever order, the release is the one that empty caches give."""

import os
import random
import shutil

import pytest
import tomlkit

from cabinet import drawer, knowing
from support import bank, publish_despite_failures, write_jsonl

SETTINGS = [
    ("dedup", "near", [True, False]),
    ("scoring", "seed", [0, 1]),
    ("scoring", "tau", [0.3, 0.7]),
    ("scoring", "synonyms", ["synonyms.csv"]),
    ("study", "raters", [2, 3]),
    ("study", "flags_to_exclude", [1, 2]),
    ("hard", "size", [3, 4]),
    ("report", "title", ["甲", "乙"]),
    ("protocols", "tcmqa", [{"single": "单选。"}, {"max_new_tokens": 8}]),
    ("prompts", "open_label", ["请答：{question}", "答：{question}"]),
    ("sources", "bank0.jsonl", [{"task": "other"}, {"license": "CC0"}, {"skip": True}, {"subject": "方剂"}]),
    ("sources", "*.txt", [{"options": 4}, {"task": "papers"}, {"encoding": "big5"}]),
]


class Editor:
    def __init__(self, root, server, rng):
        self.root, self.server, self.rng = root, server, rng
        self.config, self.decisions = {"models": {}}, []
        bank(root, [{"id": "c", "format": "open_label", "question": "心中悸动", "answer": ["心悸"]}], "cases.jsonl")
        for edit in (self.synonyms, self.bank, self.recorded_model, self.served_model, self.responses):
            edit()

    def drawers(self):
        return self.rng.sample(range(12), 8)

    def bank(self):
        rows = [drawer(number) for number in self.drawers()]
        rows[0]["answer"], rows[1]["question"] = "A", rows[1]["question"].replace("的是", "的")
        bank(self.root, rows, f"bank{self.rng.randrange(2)}.jsonl")

    def paper(self):
        number = self.rng.randrange(3)
        (self.root / "sources" / "paper.txt").write_text(f"1. 第{number}脏是\nA. 心 B. 肝 C. 脾 D. 肺 E. 肾\n", "utf-8")

    def key(self):
        (self.root / "sources" / "paper答案.txt").write_text(f"1. {self.rng.choice('ABC')}\n", "utf-8")

    def removed_or_renamed_source(self):
        path = self.rng.choice(sorted(set((self.root / "sources").iterdir()) - {self.root / "sources" / "cases.jsonl"}))
        path.replace(self.rng.choice([self.root, path.parent]) / f"x{path.name}")

    def synonyms(self):
        (self.root / "synonyms.csv").write_text(f"心悸,{self.rng.choice(['心慌', '怔忡'])}\n", "utf-8")

    def setting(self):
        for section, name, values in self.rng.sample(SETTINGS, 2):
            self.config.setdefault(section, {})[name] = self.rng.choice(values)

    def decision(self, item_ids):
        kinds = [{"action": "exclude"}, {"action": "keep"}, {"action": "correct", "answer": "B"}]
        kinds.append({"action": "correct", "question": f"改过的第{len(self.decisions)}题"})
        self.decisions.append({"item": self.rng.choice(item_ids), "reason": "A test", **self.rng.choice(kinds)})

    def responses(self):
        rows = [
            {"practitioner": person, "item": f"d{number}", "answer": self.rng.choice("AB")}
            for number in self.drawers()
            for person in "xyz"
        ]
        self.rng.choice(rows)["flagged"] = True
        write_jsonl(self.root / "responses" / "r.jsonl", rows)

    def recorded_model(self):
        key = f"recorded{self.rng.randrange(2)}"
        rows = [drawer(number) | {"id": None, "output": self.rng.choice("ABC")} for number in range(12)]
        write_jsonl(self.root / f"{key}.jsonl", [*rows, {"id": "c", "output": "心慌"}])
        self.config["models"][key] = {"path": f"{key}.jsonl"}

    def served_model(self):
        protocols = self.rng.choice([["tcmqa"], ["reasoning", "tcmqa"], ["rotation"]])
        entry = {"name": self.rng.choice("ab"), "base_url": f"{self.server.url}/v1", "protocols": protocols}
        self.config["models"][f"served{self.rng.randrange(2)}"] = entry

    def removed_model(self):
        self.config["models"].pop(self.rng.choice(sorted(self.config["models"]) or [None]), None)

    def publish(self):
        (self.root / "tcmqa.toml").write_text(tomlkit.dumps(self.config), "utf-8")
        (self.root / "decisions.toml").write_text(tomlkit.dumps({"decision": self.decisions}), "utf-8")
        return publish_despite_failures(self.root)[0]


def contents(results):
    names = [row["table_name"] for row in results.rows("FROM duckdb_tables() WHERE database_name = 'opened'")]
    # Its id also counts a decision's keys, which are pinned only after the first release that has it.
    tables = {name: f'FROM "{name}"' for name in names} | {
        "release": "SELECT * EXCLUDE (created, release_id) FROM release"
    }
    return {name: results.rows(f"{query} ORDER BY ALL") for name, query in tables.items()}


def from_empty_caches(root, twin):
    shutil.rmtree(twin, ignore_errors=True)
    shutil.copytree(root, twin, symlinks=True, ignore=shutil.ignore_patterns(".tcmqa", "manifest.json"))
    return publish_despite_failures(twin)[0]


@pytest.mark.slow
def test_after_each_random_edit(root, server, tmp_path):
    """TCMQA_FAULT_SEED chooses other edits."""
    server.answer = knowing
    rng = random.Random(os.environ.get("TCMQA_FAULT_SEED", "0"))
    editor = Editor(root, server, rng)
    edits = ["bank", "paper", "key", "removed_or_renamed_source", "synonyms", "responses", "removed_model"]
    edits += ["recorded_model", "served_model", *["decision"] * 3, *["setting"] * 5]
    results, releases = editor.publish(), set()
    for name in rng.sample(edits, len(edits)):
        if name == "decision":
            editor.decision(results.value("SELECT list(item_id) FROM items WHERE len(options) > 0") or ["gone"])
        else:
            getattr(editor, name)()
        results = editor.publish()
        assert contents(results) == contents(from_empty_caches(root, tmp_path / "twin")), name
        releases.add(results.info["release_id"])
    assert len(releases) > len(edits) / 2

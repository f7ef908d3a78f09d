"""The same items, prompts, model and dtype through `tcmqa run` and through lm-eval."""

import argparse
import json
import tempfile
from pathlib import Path

import tcmqa
from harness import SMALL_MODEL, TCMQA, make_project, model_entry, real_rows, timed


def samples(folder: Path, task: str) -> dict[str, dict]:
    path = next(folder.rglob(f"samples_{task}_2*.jsonl"))
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return {row["doc"]["id"]: row for row in rows}


def likeliest(sample: dict) -> str:
    logprobs = [float(response[0]) for response in sample["filtered_resps"]]
    return sample["doc"]["letters"][logprobs.index(max(logprobs))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lm_eval", help="the lm_eval command, in an environment of its own")
    parser.add_argument("--items", type=int, default=204)
    parser.add_argument("--model", default=SMALL_MODEL)
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--batch-size", default="16", help="lm-eval's")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        rows = [row for row in real_rows("mtcmb/TCM-ED-A.jsonl") if len(row["options"]) == 5][: given.items]
        project = make_project(work / "project", model_entry(given.model, given.dtype), bank=rows)
        ours, _ = timed(TCMQA, "run", "--project", project)
        timed(TCMQA, "export", work / "export", "--project", project)
        theirs, _ = timed(
            *(given.lm_eval, "--model", "hf", "--model_args"),
            f"pretrained={given.model},dtype={given.dtype},enable_thinking=False",
            *("--device", "cpu", "--batch_size", given.batch_size, "--apply_chat_template", "--log_samples"),
            *(
                "--include_path",
                work / "export" / "lm_eval",
                "--tasks",
                "tcmqa,tcmqa_logprob",
                "--output_path",
                work / "out",
            ),
        )
        generated, ranked = samples(work / "out", "tcmqa"), samples(work / "out", "tcmqa_logprob")
        with tcmqa.open_release(project) as release:
            query = (
                "SELECT item_id, output, accuracy, first_token FROM predictions "
                "JOIN scores USING (model, protocol, item_id)"
            )
            replies = list(release.query(query).itertuples())
    agreeing = {
        "generated text": sum(generated[r.item_id]["filtered_resps"][0].strip() == r.output.strip() for r in replies),
        "right or wrong": sum(generated[r.item_id]["acc"] == r.accuracy for r in replies),
        "first-token letter": sum(likeliest(ranked[r.item_id]) == r.first_token for r in replies),
    }
    print(f"{len(replies)} items, {given.model}, {given.dtype}: tcmqa {ours:.1f} s, lm-eval {theirs:.1f} s")
    for what, count in agreeing.items():
        print(f"agreement on {what}: {count}/{len(replies)}")
    print(f"ratio {theirs / ours:.2f}")


if __name__ == "__main__":
    main()

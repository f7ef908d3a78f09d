"""Remake tests/fixtures/peer-logs.zip by running the real tools against a loopback server. CI does not run this.

    python tests/make_peer_logs.py --lm-eval VENV --inspect VENV --evalscope VENV --evalscope-0 VENV --opencompass VENV

Each VENV holds one tool: 'lm-eval[api]' with transformers, inspect-ai with openai, evalscope, 'evalscope<1', or
opencompass. The logs of a tool that is not named stay as they are. The questions are model-written.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import threading
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tcmqa.evaluation.predictions.peer_logs.archives import member_bytes

ARCHIVE = Path(__file__).parent / "fixtures" / "peer-logs.zip"
LETTERS = "ABCDE"
# The ids run against the rows, so that a tool's running index names another item.
ITEMS = [
    {"id": str(7 - at), "question": question, "options": options.split(), "answer": answer}
    for at, (question, options, answer) in enumerate(
        [
            ("五脏之中，主疏泄的是", "心 肝 脾 肺 肾", "B"),
            ("治疗太阳中风证的主方是", "麻黄汤 小柴胡汤 白虎汤 桂枝汤 四逆汤", "D"),
            ("下列说法正确的是", "肾主纳气 心主运化 肝主行水 脾主藏精 肺主统血", "A"),
            ("足三里穴所属的经脉是", "足太阴脾经 足少阳胆经 足阳明胃经 足厥阴肝经 足太阳膀胱经", "C"),
            ("下列说法正确的是", "黄连性温 附子性寒 干姜性凉 肉桂性平 石膏性寒", "E"),
            ("具有大补元气功效的药物是", "陈皮 人参 薄荷 泽泻 川芎", "B"),
            ("四君子汤的组成包括", "人参 当归 白术 茯苓 熟地黄", "ACD"),
            ("属于六淫的有", "喜 风 怒 思 湿", "BE"),
        ]
    )
]
SINGLE = ITEMS[:6]
TURNS = Counter()  # how often each item was asked in this run
OFFLINE = {
    **dict.fromkeys(("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_EVALUATE_OFFLINE", "TRANSFORMERS_OFFLINE"), "1"),
    **dict.fromkeys(("HF_HUB_DISABLE_TELEMETRY", "DO_NOT_TRACK"), "1"),
    "WANDB_MODE": "disabled",
    "OPENAI_API_KEY": "none",
}


def item_of(text):
    """The last one in the text, since examples come first. One whose options are not shown is told by its ending."""
    last = max(text.rfind(item["question"]) for item in ITEMS)
    asked = [item for item in ITEMS if text.startswith(item["question"], last)] or ITEMS
    return max(asked, key=lambda item: sum(option in text[last:] for option in item["options"]))


def choice_of(model, text, turn):
    """Letters as shown, and their texts. `perfect` is always right; any other is wrong on a third of its turns."""
    item = item_of(text)
    tail = text[text.rfind(item["question"]) + len(item["question"]) :]
    shown = sorted(item["options"], key=tail.find)
    is_wrong = model != "perfect" and (ITEMS.index(item) + turn) % 3 == 1
    chosen = [item["options"][(LETTERS.index(letter) + is_wrong) % 5] for letter in item["answer"]]
    return sorted(LETTERS[shown.index(option)] for option in chosen), chosen


def log_likelihood(model, text):
    letters, texts = choice_of(model, text, 0)
    return -0.25 if text.rstrip().endswith((letters[0], texts[0])) else -3.0 - ord(text[-1]) % 7 / 8


class Handler(BaseHTTPRequestHandler):
    """`flaky` fails on one item from its second turn on, `down` on that item always, and `thinker` thinks aloud."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/generate"):
            scores = [[0, {"0": log_likelihood("mixed", body["inputs"])}]]
            return self.send(200, {"prompt_token_ids": [0, 0], "prompt_logprobs": scores})
        return self.chat(body) if "messages" in body else self.echo(body)

    def echo(self, body):
        """The tokens are bytes, and the last one carries the whole score."""
        tokens = body["prompt"][0] if isinstance(body["prompt"][0], list) else body["prompt"]
        text = bytes(token - 3 for token in tokens if token > 2).decode()
        scores = [0.0] * (len(tokens) - 1) + [log_likelihood(body["model"], text), 0.0]
        logprobs = {"token_logprobs": scores, "top_logprobs": [{"": -0.25}] * len(scores)}
        self.send(200, {"choices": [{"index": 0, "text": "", "logprobs": logprobs}]})

    def chat(self, body):
        contents = [message["content"] for message in body["messages"] if message["role"] == "user"]
        text = contents[-1] if isinstance(contents[-1], str) else "".join(part["text"] for part in contents[-1])
        model, item = body["model"], item_of(text)
        turn = TURNS[item["id"]]
        TURNS[item["id"]] += 1
        if item is ITEMS[3] and (model == "down" or (model == "flaky" and turn)):
            return self.send(400, {"error": {"message": "the server is unwell", "type": "invalid_request_error"}})
        letters = choice_of(model, text, turn)[0]
        label = "ANSWER: " if "ANSWER" in text else "答案：" if "[LETTER" in text else ""
        message = {"role": "assistant", "content": label + ("," if label else "").join(letters)}
        if model == "thinker":
            message["reasoning_content"] = "先看 A，再看 B、C、D 和 E。"
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        if body.get("logprobs"):
            first = {"token": label[:6] or letters[0], "logprob": -0.25, "bytes": None}
            top = [first, {"token": "选", "logprob": -2.0, "bytes": None}]
            choice["logprobs"] = {"content": [first | {"top_logprobs": top}]}
        usage = {"prompt_tokens": 50, "completion_tokens": 3, "total_tokens": 53}
        reply = {"id": "r", "object": "chat.completion", "created": 0, "model": model, "usage": usage}
        return self.send(200, reply | {"choices": [choice]})

    def send(self, status, value):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Bench:
    """A folder in which one tool runs. What it writes under out/ is kept."""

    def __init__(self, folder, venv, url):
        self.folder, self.venv, self.url = folder, venv, url
        self.write("bytes/tokenizer_config.json", '{"tokenizer_class": "ByT5Tokenizer"}')

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = [content] if isinstance(content, str) else [json.dumps(row, ensure_ascii=False) for row in content]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    def run(self, program, *arguments):
        TURNS.clear()
        settings = OFFLINE | {"HOME": str(self.folder), "PATH": f"{self.venv / 'bin'}:{os.defpath}", "URL": self.url}
        subprocess.run([self.venv / "bin" / program, *arguments], cwd=self.folder, env=settings, check=True)


def in_columns(items, question="question", answer="answer"):
    return [
        {question: item["question"], **dict(zip(LETTERS, item["options"], strict=True)), answer: item["answer"]}
        for item in items
    ]


def lm_eval(bench):
    listed = "".join(f"\n{letter}. {{{{{letter}}}}}" for letter in LETTERS)
    exact = [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}]
    asked = {"doc_to_text": "{{Question}}" + listed + "\n答案：", "doc_to_target": "Answer"}
    generate = asked | {"output_type": "generate_until", "generation_kwargs": {"until": ["\n"]}, "metric_list": exact}
    choose = {"output_type": "multiple_choice", "metric_list": [{"metric": "acc"}, {"metric": "acc_norm"}]}
    filters = [
        {"name": "raw", "filter": [{"function": "take_first"}]},
        {"name": "first", "filter": [{"function": "regex", "regex_pattern": "([A-E])"}, {"function": "take_first"}]},
    ]
    backwards = "".join(f"\n({letter}) {{{{opts[{4 - at}]}}}}" for at, letter in enumerate(LETTERS))
    everything, single = in_columns(ITEMS, "Question", "Answer"), in_columns(SINGLE, "Question", "Answer")
    odd = [{"id": at, "q": item["question"], "opts": item["options"]} for at, item in enumerate(SINGLE)]
    keys = [LETTERS.index(item["answer"]) for item in SINGLE]
    tasks = {
        "generate": (everything, generate | {"filter_list": filters}),
        "shots": (everything, generate | {"num_fewshot": 2, "fewshot_split": "test"}),
        "repeats": (everything, generate | {"repeats": 3}),
        "letters": (single, asked | choose | {"doc_to_choice": [*LETTERS], "num_fewshot": 2, "fewshot_split": "test"}),
        "backwards": (
            [row | {"output": LETTERS[4 - key]} for row, key in zip(odd, keys, strict=True)],
            choose
            | {"doc_to_text": "问：{{q}}" + backwards + "\n答：", "doc_to_target": "output"}
            | {"doc_to_choice": [*LETTERS]},
        ),
        "texts": (
            [row | {"label": key} for row, key in zip(odd, keys, strict=True)],
            choose
            | {"doc_to_text": "问：{{q}}\n答：", "doc_to_target": "label", "doc_to_choice": "opts"}
            | {"metric_list": [{"metric": "acc"}, {"metric": "acc_mutual_info"}]},
        ),
    }
    for name, (rows, task) in tasks.items():
        bench.write(f"{name}.jsonl", rows)
        data = {"dataset_path": "json", "dataset_kwargs": {"data_files": {"test": f"{name}.jsonl"}}}
        bench.write(f"tasks/{name}.yaml", [{"task": name, "test_split": "test", **data, **task}])
    export_task(bench)
    chat = ("local-chat-completions", "/chat/completions", "--apply_chat_template")
    echo = ("local-completions", "/completions,tokenizer=bytes")
    for out, names, model, (kind, route, *flags) in [
        ("generate", "generate", "mixed", chat),
        ("shots", "shots", "mixed", chat),
        ("repeats", "repeats", "mixed", chat),
        ("exported", "tcmqa", "mixed", chat),
        ("likelihood", "letters,backwards,texts,tcmqa_logprob", "mixed", echo),
        ("likelihood", "letters", "perfect", echo),
    ]:
        bench.run(
            *("lm_eval", "--model", kind, "--model_args", f"model={model},base_url={bench.url}{route}", *flags),
            *("--tasks", names, "--include_path", "tasks", "--log_samples", "--output_path", f"out/{out}"),
        )


def export_task(bench):
    bench.write("project/sources/bank.jsonl", ITEMS)
    bench.write("project/tcmqa.toml", "")
    for command in (["run"], ["export", bench.folder / "export"]):
        subprocess.run([Path(sys.executable).with_name("tcmqa"), *command], cwd=bench.folder / "project", check=True)
    (bench.folder / "export" / "lm_eval").rename(bench.folder / "tasks" / "exported")


INSPECT = """
import json, os, signal
from inspect_ai import Task, eval
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import choice, exact, match, model_graded_qa
from inspect_ai.solver import generate, multiple_choice, solver, system_message

items = [json.loads(line) for line in open("items.jsonl", encoding="utf-8")]


def samples(with_ids=False):
    return MemoryDataset([
        Sample(item["question"], item["options"], list(item["answer"]), id=item["id"] if with_ids else None)
        for item in items
    ])


def model(name):
    return get_model(f"openai-api/local/{name}", base_url=os.environ["URL"], api_key="none")


def run(out, name, dataset, solving, scorer=None, **settings):
    task = Task(dataset, solver=solving, scorer=scorer or choice(), name="exam")
    eval(task, model(name), log_dir=f"out/{out}", display="none", max_samples=1, max_retries=0, **settings)


@solver
def interrupt():
    async def solve(state, generate):
        if state.sample_id == 5:
            os.kill(os.getpid(), signal.SIGINT)
        return state

    return solve


several = multiple_choice(multiple_correct=True)
run("plain", "mixed", samples(), several)
run("json", "thinker", samples(True), several, log_format="json")
run("epochs", "mixed", samples(), several, epochs=3)
run("errors", "down", samples(), several, epochs=2, fail_on_error=False)
run("shuffled", "mixed", samples(), multiple_choice(multiple_correct=True, shuffle=True), epochs=2)
dealt = samples()
dealt.shuffle_choices(seed=1)
run("dealt", "mixed", dealt, several)
written = [
    Sample("\\n".join([item["question"], *map("{}. {}".format, "ABCDE", item["options"])]), target=item["answer"])
    for item in items
]
asking = [system_message("只输出字母。"), generate()]
scorers = [match("exact"), model_graded_qa(model=model("perfect"))]
run("prompted", "mixed", written, asking, scorers, logprobs=True, top_logprobs=2)
try:
    run("cancelled", "mixed", samples(), [interrupt(), several])
except KeyboardInterrupt:
    pass
"""


def inspect(bench):
    bench.write("items.jsonl", ITEMS)
    bench.write("tasks.py", INSPECT)
    bench.run("python", "tasks.py")


def evalscope(bench, is_current=True):
    bench.write("data/single_val.jsonl", [row | {"id": at} for at, row in enumerate(in_columns(SINGLE))])
    bench.write("data/single_dev.jsonl", in_columns(SINGLE[:2]))
    bench.write("data/multi_val.jsonl", [row | {"answer": [*row["answer"]]} for row in in_columns(ITEMS)])
    several = {"subset_list": ["multi"], "extra_params": {"multiple_correct": True}}
    runs = [("plain", "mixed", {}, ()), ("errors", "down", {}, ("--ignore-errors",))]
    if is_current:
        runs += [
            ("shots", "thinker", {"few_shot_num": 2}, ()),
            ("multi", "mixed", several, ()),
            ("repeats", "mixed", {"shuffle_choices": True}, ("--repeats", "3")),
            ("flaky", "flaky", {}, ("--repeats", "2", "--ignore-errors")),
        ]
    for out, model, settings, flags in runs:
        data = {"general_mcq": {"local_path": "data", "subset_list": ["single"], **settings}}
        bench.run(
            *("evalscope", "eval", "--model", model, "--api-url", bench.url, "--api-key", "none", *flags),
            *("--eval-type", "openai_api" if is_current else "service", "--eval-batch-size", "1"),
            *("--datasets", "general_mcq", "--dataset-args", json.dumps(data), "--work-dir", f"out/{out}"),
            *(("--generation-config", '{"retries": 1}') if is_current else ()),
        )


def evalscope_0(bench):
    evalscope(bench, is_current=False)


def opencompass(bench):
    bench.write("all.jsonl", in_columns(ITEMS))
    bench.write("single.jsonl", in_columns(SINGLE))
    question = "以下是中医选择题。\n题目：{question}" + "".join(f"\n{letter}. {{{letter}}}" for letter in LETTERS)

    def turns(answer, asked=question):
        return {"begin": "</E>", "round": [{"role": "HUMAN", "prompt": asked}, {"role": "BOT", "prompt": answer}]}

    def dataset(name, template, shots=(), **settings):
        is_ppl = name.startswith("ppl")
        return {
            "abbr": name,
            "type": "CustomDataset",
            "path": str(bench.folder / ("single.jsonl" if is_ppl else "all.jsonl")),
            "reader_cfg": {"input_columns": ["question", *LETTERS], "output_column": "answer"},
            "infer_cfg": {
                "ice_template": {"type": "PromptTemplate", "template": template, "ice_token": "</E>"},
                "retriever": {"type": "FixKRetriever", "fix_id_list": [*shots]} if shots else {"type": "ZeroRetriever"},
                "inferencer": {"type": "PPLInferencer" if is_ppl else "GenInferencer"},
            },
            "eval_cfg": {"evaluator": {"type": "AccEvaluator" if is_ppl else "AccwithDetailsEvaluator"}},
            **settings,
        }

    def chat(name, **settings):
        roles = [{"role": "HUMAN", "api_role": "HUMAN"}, {"role": "BOT", "api_role": "BOT", "generate": True}]
        server = {"key": "none", "openai_api_base": bench.url, "query_per_second": 100, "retry": 1}
        shape = {"meta_template": {"round": roles}, "tokenizer_path": "bytes", "max_out_len": 16, "batch_size": 1}
        return {"type": "OpenAISDK", "abbr": name, "path": name, **server, **shape, **settings}

    scorer = {"type": "LightllmAPI", "abbr": "mixed", "url": f"{bench.url}/generate", "batch_size": 1}
    answered = turns("{answer}")
    by_letter = {letter: turns(f"答案：{letter}") for letter in LETTERS}
    by_text = {letter: f"</E>问：{{question}}\n答：{{{letter}}}" for letter in LETTERS}
    generated = [dataset("turns", answered), dataset("shots", answered, (0, 1))]
    generated.append(dataset("text", f"</E>{question}\n答案：{{answer}}", (0, 1)))
    for out, model, datasets, workers in [
        ("gen", chat("mixed"), generated, 1),
        ("repeats", chat("mixed"), [dataset("exam", answered, n=3, k=1)], 2),
        ("thinker", chat("thinker"), [dataset("exam", answered)], 1),
        ("stopped", chat("down"), [dataset("exam", answered)], 1),
        ("ppl", scorer, [dataset("ppl", by_letter, (0, 1)), dataset("ppl-texts", by_text)], 1),
    ]:
        runner = {"type": "LocalRunner", "task": {"type": "OpenICLInferTask"}}
        split = {"type": "NumWorkerPartitioner", "num_worker": workers, "min_task_size": 1, "force_rebuild": True}
        settings = {"models": [model], "datasets": datasets, "infer": {"partitioner": split, "runner": runner}}
        bench.write("exam.py", "\n".join(f"{name} = {value!r}" for name, value in settings.items()))
        try:
            bench.run("opencompass", "exam.py", "--debug", "--work-dir", f"out/{out}")
        except subprocess.CalledProcessError:
            if out != "stopped":
                raise


def without_paths(name, data, places):
    """Tracebacks and configs name folders of the machine that made them."""
    if not name.endswith(".eval"):
        for place in places:
            data = data.replace(str(place).encode(), b".")
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as log:
        members = {member.filename: member_bytes(log, member) for member in log.infolist()}
    cleaned = {inner: without_paths(inner, content, places) for inner, content in members.items()}
    if cleaned == members:
        return data
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as log:
        for inner, content in cleaned.items():
            log.writestr(inner, content)
    return packed.getvalue()


def logs_of(tool, venv, url):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        tool(Bench(folder, venv, url))
        kept = [path for path in (folder / "out").rglob("*") if path.suffix in (".json", ".jsonl", ".eval", ".csv")]
        places = (folder, venv, (venv / "bin" / "python").resolve().parents[1])
        return {
            f"{tool.__name__}/{path.relative_to(folder / 'out')}": without_paths(path.name, path.read_bytes(), places)
            for path in kept
        }


def main():
    tools = (lm_eval, inspect, evalscope, evalscope_0, opencompass)
    parser = argparse.ArgumentParser(description=__doc__)
    for tool in tools:
        parser.add_argument(f"--{tool.__name__.replace('_', '-')}", type=Path, metavar="VENV")
    given = vars(parser.parse_args())
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for tool in tools:
            if venv := given[tool.__name__]:
                store(tool.__name__, logs_of(tool, venv.absolute(), f"http://127.0.0.1:{server.server_port}/v1"))


def store(tool, files):
    if ARCHIVE.exists():
        with zipfile.ZipFile(ARCHIVE) as old:
            files |= {name: old.read(name) for name in old.namelist() if not name.startswith(f"{tool}/")}
    with zipfile.ZipFile(ARCHIVE, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    main()

"""How far a dry run's estimate of input tokens is from real tokenizers' counts, by rule and after 20 replies."""

import argparse
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from harness import SMALL_MODEL, make_project, real_rows
from tcmqa.core.config import ModelSpec
from tcmqa.core.project import Project
from tcmqa.evaluation.predictions.prompts import requests_of
from tcmqa.evaluation.predictions.stored_replies import predictions
from tcmqa.inference.engines.interface import Reply, Request
from tcmqa.inference.estimates import estimate
from tcmqa.inference.spending.tally import Tally

BANKS = ("mtcmb/TCM-ED-A.jsonl", "mtcmb/TCM-ED-B.jsonl", "tcm-qa/Q&A datasets-SINGLE.json")
CONFIG = '[models.m]\nname = "m"\nbase_url = "http://127.0.0.1/never-asked"\n'
Count = Callable[[Request], int]


def from_the_hub(name: str) -> Count:
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def count(request: Request) -> int:
        text = tokenizer.apply_chat_template(request.messages, tokenize=False, add_generation_prompt=True)
        return len(tokenizer.encode(str(text), add_special_tokens=False))

    return count


def qwen() -> Count:
    """From Alibaba's dashscope package, which needs tiktoken. The chat template is Qwen's, with no system message."""
    from dashscope import get_tokenizer

    tokenizer = get_tokenizer("qwen-turbo")
    template = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
    return lambda request: len(tokenizer.encode(template.format(request.prompt)))


def requests_for(bank: str) -> list[Request]:
    with tempfile.TemporaryDirectory() as folder:
        project = Project(make_project(Path(folder), CONFIG, bank=real_rows(bank)[:1000]))
        return requests_of(predictions(project, "m"), project.config.prompting)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizers", nargs="*", default=[SMALL_MODEL, "allenai/OLMo-2-0425-1B-Instruct"])
    counters = {name: from_the_hub(name) for name in parser.parse_args().tokenizers}
    if find_spec("dashscope"):
        counters["Qwen"] = qwen()
    for bank in BANKS:
        requests = requests_for(bank)
        for name, count in counters.items():
            tried = [(request, Reply("A", input_tokens=count(request), output_tokens=1)) for request in requests[:20]]
            real = sum(map(count, requests))
            errors = [estimate(ModelSpec(), requests, known, Tally()).input_tokens / real - 1 for known in ([], tried)]
            print(f"{bank}, {len(requests)} items, {name}: by rule {errors[0]:+.1%}, after 20 replies {errors[1]:+.1%}")


if __name__ == "__main__":
    main()

"""Default prompts for choice items, and the placeholder syntax of all prompts."""

import re

# Instructions come first, so that engines compute them once for all items.
DIRECT = "请回答下面的中医选择题，只输出正确选项的字母，不要解释。{kind}\n\n{question}\n{options}\n答案："
REASONING = "请解答下面的中医选择题，并在最后一行以“答案：”开头写出正确选项的字母。{kind}\n\n{question}\n{options}"
# How a solved example goes on after its prompt.
DIRECT_ANSWER = "{answer}"
REASONED_ANSWER = "{explanation}\n答案：{answer}"
SINGLE = "本题只有一个正确选项。"
MULTI = "本题有多个正确选项。"

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


def checked(template: str, required: tuple[str, ...], optional: tuple[str, ...]) -> str:
    used = set(_PLACEHOLDER.findall(template))
    if missing := [name for name in required if name not in used]:
        raise ValueError(f"must contain {{{missing[0]}}}")
    if unknown := sorted(used - {*required, *optional}):
        known = ", ".join(f"{{{name}}}" for name in required + optional)
        raise ValueError(f"has the unknown placeholder {{{unknown[0]}}}; known are {known}")
    return template


def fill(template: str, **values: str) -> str:
    """One pass, so braces in a question or in a JSON example stay text."""
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)

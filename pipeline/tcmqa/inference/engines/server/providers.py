"""All that differs between providers.

A gateway hides who is behind it, so every provider's words for an outcome are recognised on any server. Only the
switch for thinking is chosen by address, and a server of unknown address is offered all of them.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlsplit


class Switch(NamedTuple):
    field: str
    on: Any  # None: the model thinks unless it is told not to
    off: Any


_IN_TEMPLATE = Switch("chat_template_kwargs", {"enable_thinking": True}, {"enable_thinking": False})
_ENABLE_THINKING = Switch("enable_thinking", True, False)
_THINKING_TYPE = Switch("thinking", {"type": "enabled"}, {"type": "disabled"})
_EFFORT = Switch("reasoning_effort", None, "none")


@dataclass(frozen=True)
class Provider:
    name: str
    domains: tuple[str, ...] = ()
    switch: Switch | None = None
    # Words in an error's message, code or type, in lower case.
    refused: tuple[str, ...] = ()
    too_long: tuple[str, ...] = ()
    unpaid: tuple[str, ...] = ()
    needs_stream: tuple[str, ...] = ()
    # Values of finish_reason. From a server, one that is listed nowhere is a failure too.
    stopped: tuple[str, ...] = ()
    cut_off: tuple[str, ...] = ()
    filtered: tuple[str, ...] = ()
    gave_up: tuple[str, ...] = ()


AZURE_DOMAINS = tuple(
    f"{service}.azure.{cloud}" for service in ("openai", "cognitiveservices") for cloud in ("com", "cn", "us")
)
PROVIDERS = (
    Provider(
        "OpenAI and Azure",
        ("api.openai.com", "openai.azure.com", "openai.azure.cn", "openai.azure.us"),
        _EFFORT,
        refused=("content_filter", "content management policy", "content_policy_violation", "invalid_prompt"),
        too_long=("context_length_exceeded", "maximum context length", "exceeds the context window"),
        unpaid=("insufficient_quota",),
        stopped=("stop",),
        cut_off=("length",),
        filtered=("content_filter",),
    ),
    Provider(
        "vLLM, SGLang, llama.cpp and TGI",
        switch=_IN_TEMPLATE,
        too_long=(
            "maximum model length",
            "max_model_len",
            "model's context length",
            "exceeds the available context size",
            "`inputs` tokens + `max_new_tokens`",
        ),
        stopped=("eos", "eos_token", "stop_sequence"),
        gave_up=("abort", "error"),
    ),
    Provider(
        "DashScope",
        ("dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com"),
        _ENABLE_THINKING,
        refused=("data_inspection_failed", "datainspectionfailed", "may contain inappropriate content"),
        too_long=("range of input length",),
        unpaid=("arrearage",),
        needs_stream=("for non-streaming calls", "only support stream", "does not support http call"),
    ),
    Provider(
        "DeepSeek",
        ("api.deepseek.com",),
        _THINKING_TYPE,
        refused=("content exists risk",),
        unpaid=("insufficient balance",),
        gave_up=("insufficient_system_resource",),
    ),
    Provider(
        "Zhipu",
        ("bigmodel.cn", "api.z.ai"),
        _THINKING_TYPE,
        refused=("[1301]", "不安全或敏感内容"),
        too_long=("[1261]", "prompt 超长"),
        unpaid=("[1113]",),
        cut_off=("model_context_window_exceeded",),
        filtered=("sensitive",),
        gave_up=("network_error",),
    ),
    Provider(
        "Moonshot",
        refused=("considered high risk",),
        too_long=("input token length too long", "exceeded model token limit"),
    ),
    Provider("Ollama", ("ollama.com",), _EFFORT, too_long=("exceeds the context length",)),
    Provider(
        "Gateways to other models",
        too_long=("prompt is too long", "prompt too long", "input is too long", "too many input tokens"),
        stopped=("end_turn",),
        cut_off=("max_tokens", "model_length"),
        filtered=("refusal", "safety", "prohibited_content", "recitation"),
    ),
)
SWITCHES = (_IN_TEMPLATE, _ENABLE_THINKING, _THINKING_TYPE, _EFFORT)

REFUSED = tuple(words for provider in PROVIDERS for words in provider.refused)
TOO_LONG = tuple(words for provider in PROVIDERS for words in provider.too_long)
UNPAID = tuple(words for provider in PROVIDERS for words in provider.unpaid)
NEEDS_STREAM = tuple(words for provider in PROVIDERS for words in provider.needs_stream)
STOPPED = {reason for provider in PROVIDERS for reason in provider.stopped}
CUT_OFF = {reason for provider in PROVIDERS for reason in provider.cut_off}
FILTERED = {reason for provider in PROVIDERS for reason in provider.filtered}
GAVE_UP = {reason for provider in PROVIDERS for reason in provider.gave_up}


def says(message: str, signs: tuple[str, ...]) -> bool:
    return any(sign in message.lower() for sign in signs)


def is_under(base_url: str, domains: tuple[str, ...]) -> bool:
    return f".{urlsplit(base_url).hostname}".endswith(tuple(f".{domain}" for domain in domains))


def switches_for(base_url: str) -> tuple[Switch, ...]:
    for provider in PROVIDERS:
        if provider.switch and is_under(base_url, provider.domains):
            return (provider.switch,)
    return SWITCHES

"""Colours and markers."""

from typing import NamedTuple

from tcmqa.core.storage.files import digest

INK, MUTED, GRID, WHITE, RED = "#1f2933", "#5c6875", "#e4e8ec", "#ffffff", "#b3261e"
# Okabe and Ito's palette, then Paul Tol's muted one: both are told apart under colour blindness.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#332288", "#999933", "#882255", "#555555")
BARS = ("#243b53", "#7aa5c9", "#e0a458", "#c9ced4")
SHAPES = ("circle", "square", "diamond", "up", "down")
_USUAL_FAMILIES = """
    Qwen2.5 Gemma3 OLMo2 Qwen3.5 Gemma2 Qwen2 Qwen1.5 OLMo3 Gemma4 Qwen3
    Llama3 Llama3.1 Gpt Gemini Claude DeepSeek GLM Baichuan Mistral SmolLM2
"""


class Style(NamedTuple):
    colour: str
    shape: str | None = None
    is_dashed: bool = False
    is_hollow: bool = False


def nth_style(place: int) -> Style:
    lap, colour = divmod(place, len(PALETTE))
    return Style(PALETTE[colour], SHAPES[(colour + lap) % len(SHAPES)])


def family_style(family: str) -> Style:
    """From the name alone, so that a family looks the same in every figure and release."""
    usual = _USUAL_FAMILIES.split()
    if family in usual:
        return nth_style(usual.index(family))
    return nth_style(len(usual) + int(digest(family), 16) % (len(PALETTE) * len(SHAPES) - len(usual)))


def blend(colour: str, strength: float) -> str:
    """From white at 0 to the colour at 1."""
    return "#" + "".join(f"{round(255 - strength * (255 - level)):02x}" for level in bytes.fromhex(colour[1:]))

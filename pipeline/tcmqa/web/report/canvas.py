"""What all figures share: fonts, family colours, and saving."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tcmqa.core.storage.files import digest, replacing

INK, MUTED, GRID = "#1f2933", "#66727f", "#e4e8ec"
# Okabe and Ito's palette, then Paul Tol's muted one: both are told apart under colour blindness.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#332288", "#999933", "#882255", "#555555")
_MARKERS = "osD^vPX<>p"
_USUAL_FAMILIES = (
    "Qwen2.5",
    "Gemma3",
    "OLMo2",
    "Qwen3.5",
    "Gemma2",
    "Qwen2",
    "Qwen1.5",
    "OLMo3",
    "Gemma4",
    "Qwen3",
    "Llama3",
    "Llama3.1",
    "Gpt",
    "Gemini",
    "Claude",
    "DeepSeek",
    "GLM",
    "Baichuan",
    "Mistral",
    "SmolLM2",
)


def family_style(family: str) -> dict[str, str]:
    """From the name alone, so that a family looks the same in every figure and release."""
    usual = len(_USUAL_FAMILIES)
    unusual_place = usual + int(digest(family), 16) % (100 - usual)
    place = _USUAL_FAMILIES.index(family) if family in _USUAL_FAMILIES else unusual_place
    lap, colour = divmod(place, 10)
    return {"color": PALETTE[colour], "marker": _MARKERS[(colour + lap) % 10]}


@cache
def _chinese_font() -> str:
    """The font inside PyMuPDF, so that Chinese is drawn on a machine that has no such font."""
    import matplotlib
    import pymupdf
    from matplotlib import font_manager

    path = Path(matplotlib.get_cachedir()) / "tcmqa-cjk.ttf"
    if not path.exists():
        with replacing(path) as temporary:
            temporary.write_bytes(pymupdf.Font("cjk").buffer)
    font_manager.fontManager.addfont(path)
    return font_manager.FontProperties(fname=path).get_name()


@contextmanager
def drawing() -> Iterator[None]:
    import matplotlib

    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    settings = {
        "font.family": ["DejaVu Sans", _chinese_font()],
        "font.size": 9,
        "text.parse_math": False,  # a $ in a name is a $
        "svg.hashsalt": "tcmqa",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "legend.frameon": False,
        "grid.color": GRID,
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
        **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), MUTED),
    }
    with matplotlib.rc_context(settings), warnings.catch_warnings(action="ignore", category=UserWarning):
        yield


def new_figure(height: float, width: float = 7.2) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def family_legend(figure: Any, families: Iterable[str], extra: Iterable[Any] = ()) -> None:
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], label=family, linestyle="", **family_style(family)) for family in sorted(set(families))]
    handles += extra
    figure.legend(handles=handles, loc="outside lower center", ncols=min(len(handles), 5))


def save(figure: Any, path: Path, stamp: str | None) -> None:
    """As SVG with its text as outlines, and as PNG. `stamp` marks a figure that could be mistaken once copied."""
    if stamp:
        figure.suptitle(stamp, color="#b3261e", fontsize=9)
    figure.savefig(path.with_suffix(".svg"), format="svg", metadata={"Date": None})
    figure.set_layout_engine("none")  # it has been laid out; doing so again would double the cost
    figure.savefig(path.with_suffix(".png"), dpi=150, pil_kwargs={"compress_level": 2})

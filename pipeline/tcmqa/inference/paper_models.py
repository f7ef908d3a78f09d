"""The 29 models of the TCMQA paper, with the accuracies that its authors report on their own corpus.

Hub names are inferred from the names in the paper.
"""

from typing import NamedTuple


class Published(NamedTuple):
    name: str
    family: str
    parameters: float  # billions
    all: float  # percent
    single: float
    multi: float
    subset: float


TCMQA_MODELS = (
    Published("google/gemma-2-2b-it", "Gemma2", 2.61, 25.09, 26.44, 4.78, 26.74),
    Published("google/gemma-2-9b-it", "Gemma2", 9.24, 36.93, 38.72, 10.10, 37.78),
    Published("google/gemma-3-270m-it", "Gemma3", 0.27, 18.95, 20.20, 0.00, 17.93),
    Published("google/gemma-3-1b-it", "Gemma3", 1.0, 23.82, 25.17, 3.39, 21.85),
    Published("google/gemma-3-4b-it", "Gemma3", 4.3, 30.19, 31.54, 9.97, 30.31),
    Published("google/gemma-3-12b-it", "Gemma3", 12.19, 39.60, 41.03, 18.11, 40.93),
    Published("google/gemma-4-E2B-it", "Gemma4", 5.12, 33.43, 34.68, 14.54, 36.80),
    Published("google/gemma-4-E4B-it", "Gemma4", 8.0, 44.69, 46.65, 15.09, 46.43),
    Published("allenai/OLMo-2-0425-1B-Instruct", "OLMo2", 1.48, 21.05, 22.45, 0.00, 20.83),
    Published("allenai/OLMo-2-1124-7B-Instruct", "OLMo2", 7.3, 24.36, 25.72, 3.86, 25.83),
    Published("allenai/OLMo-2-1124-13B-Instruct", "OLMo2", 13.72, 26.33, 27.27, 12.11, 26.37),
    Published("allenai/Olmo-3-7B-Instruct", "OLMo3", 7.3, 26.82, 28.18, 6.33, 26.85),
    Published("Qwen/Qwen1.5-0.5B-Chat", "Qwen1.5", 0.62, 23.99, 25.33, 3.90, 23.89),
    Published("Qwen/Qwen1.5-1.8B-Chat", "Qwen1.5", 1.84, 38.53, 40.63, 6.96, 44.37),
    Published("Qwen/Qwen1.5-4B-Chat", "Qwen1.5", 3.95, 49.85, 52.31, 12.82, 56.61),
    Published("Qwen/Qwen1.5-7B-Chat", "Qwen1.5", 7.72, 61.23, 63.78, 22.88, 70.71),
    Published("Qwen/Qwen1.5-14B-Chat", "Qwen1.5", 14.17, 67.89, 69.97, 36.50, 78.11),
    Published("Qwen/Qwen2-0.5B-Instruct", "Qwen2", 0.49, 35.15, 36.49, 14.96, 39.49),
    Published("Qwen/Qwen2-1.5B-Instruct", "Qwen2", 1.54, 60.81, 63.70, 17.23, 71.88),
    Published("Qwen/Qwen2-7B-Instruct", "Qwen2", 7.62, 75.02, 76.66, 50.29, 86.73),
    Published("Qwen/Qwen2.5-0.5B-Instruct", "Qwen2.5", 0.49, 29.77, 31.43, 4.74, 29.70),
    Published("Qwen/Qwen2.5-1.5B-Instruct", "Qwen2.5", 1.54, 52.31, 54.28, 22.55, 57.78),
    Published("Qwen/Qwen2.5-3B-Instruct", "Qwen2.5", 3.09, 59.27, 61.78, 21.54, 67.32),
    Published("Qwen/Qwen2.5-7B-Instruct", "Qwen2.5", 7.62, 71.59, 73.58, 41.66, 81.48),
    Published("Qwen/Qwen2.5-14B-Instruct", "Qwen2.5", 14.77, 77.98, 79.51, 54.99, 86.38),
    Published("Qwen/Qwen3.5-0.8B", "Qwen3.5", 0.87, 36.82, 38.27, 14.92, 41.12),
    Published("Qwen/Qwen3.5-2B", "Qwen3.5", 2.27, 50.77, 53.82, 4.90, 56.51),
    Published("Qwen/Qwen3.5-4B", "Qwen3.5", 4.66, 67.37, 69.59, 34.03, 73.57),
    Published("Qwen/Qwen3.5-9B", "Qwen3.5", 9.65, 75.02, 77.06, 44.30, 81.44),
)


def published_score(name: str | None) -> Published | None:
    """By its hub name, or a folder that is named as a download is. A bare name may be a fine-tune's folder."""
    path = f"/{name or ''}".lower().rstrip("/")
    is_from_modelscope = "___" in path.rpartition("/")[2]
    path = path.replace("___", ".")
    for model in TCMQA_MODELS:
        ending = model.name.partition("/")[2] if is_from_modelscope else model.name
        if path.endswith(f"/{ending.lower()}"):
            return model
    return None

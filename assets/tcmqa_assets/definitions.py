"""The code location that `dagster dev` and `tcmqa ui` load."""

from tcmqa_assets.building import build_definitions
from tcmqa_assets.resources import default_root

defs = build_definitions(default_root().resolve())

"""tcmqa.toml: its settings, how it is read, and how commands edit it."""

from tcmqa.core.config.model_spec import ModelSpec
from tcmqa.core.config.protocols import Protocol
from tcmqa.core.config.settings import Config, ScoringRules, SourceSpec
from tcmqa.core.config.toml_files import CONFIG_NAME, load_config, validated

__all__ = ["CONFIG_NAME", "Config", "ModelSpec", "Protocol", "ScoringRules", "SourceSpec", "load_config", "validated"]

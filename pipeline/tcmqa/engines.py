"""All that an engine plug-in needs."""

from tcmqa.core.plugins import EngineKind
from tcmqa.inference.engines.interface import Decoding, Engine, Failure, ModelHandle, Reply, Request, Setup

__all__ = ["Decoding", "Engine", "EngineKind", "Failure", "ModelHandle", "Reply", "Request", "Setup"]

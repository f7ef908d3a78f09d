"""Ways to ask a model, behind one interface. These names are all that a plug-in needs."""

from tcmqa.engines.interface import Decoding, Engine, Failure, ModelHandle, Reply, Request, Setup
from tcmqa.plugins import EngineKind

__all__ = ["Decoding", "Engine", "EngineKind", "Failure", "ModelHandle", "Reply", "Request", "Setup"]

"""Ways to ask a model, behind one interface."""

from tcmqa.engines.interface import Decoding, Engine, ModelHandle, Reply, Request
from tcmqa.engines.opening import open_engine

__all__ = ["Decoding", "Engine", "ModelHandle", "Reply", "Request", "open_engine"]

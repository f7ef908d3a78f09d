"""Ways to ask a model, behind one interface."""

from tcmqa.engines.interface import Decoding, Engine, Failure, ModelHandle, Reply, Request, Setup
from tcmqa.engines.opening import open_engine

__all__ = ["Decoding", "Engine", "Failure", "ModelHandle", "Reply", "Request", "Setup", "open_engine"]

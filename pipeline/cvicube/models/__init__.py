"""Random labelled point sets."""

from cvicube.models.base import Model
from cvicube.models.catalogue import MODELS, model

__all__ = ["MODELS", "Model", "model"]

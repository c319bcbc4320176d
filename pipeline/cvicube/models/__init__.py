"""Random labelled point sets."""

from cvicube.models.base import NOISE, Model, Sample
from cvicube.models.catalogue import MODELS, model, models
from cvicube.models.labelled import FileModel

__all__ = ["MODELS", "NOISE", "FileModel", "Model", "Sample", "model", "models"]

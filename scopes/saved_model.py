"""Loading a SavedModel."""

from scopes.saving.saved_model import (
    DEFAULT_SERVING_SIGNATURE_DEF_KEY,
    GPU,
    PREDICT_METHOD_NAME,
    SERVING,
    TRAINING,
    contains_saved_model,
)
from scopes.saving.signatures import load

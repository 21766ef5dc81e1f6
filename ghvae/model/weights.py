"""A model as safetensors bytes: no pickle, and the same bytes for the same model."""

import json
from pathlib import Path

import msgspec
import safetensors.torch
from safetensors import SafetensorError

from ghvae.errors import GhvaeError
from ghvae.model.ghvae import FORMAT, GHVAE
from ghvae.model.settings import ModelSettings

KEY = "ghvae"  # one key, since safetensors writes several in no fixed order
SHIPPED = Path(__file__).with_name("pretrained")


class WeightsError(GhvaeError):
    """A model's weights cannot be read."""


def to_bytes(model: GHVAE) -> bytes:
    about = {"format": FORMAT, "settings": msgspec.to_builtins(model.settings)}
    return safetensors.torch.save(model.state_dict(), {KEY: json.dumps(about, sort_keys=True)})


def from_bytes(data: bytes) -> GHVAE:
    try:
        tensors = safetensors.torch.load(data)
        # The library reads metadata from files only. The header is JSON, after its length.
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        about = json.loads(header["__metadata__"][KEY])
        if about["format"] > FORMAT:
            raise WeightsError("This model was written by a newer ghvae. Upgrade ghvae to use it.")
        if about["format"] < FORMAT:
            raise WeightsError("This model is of an older ghvae. `ghvae retrain` makes a new one.")
        model = GHVAE(msgspec.convert(about["settings"], ModelSettings))
        model.load_state_dict(tensors)
    except (SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise WeightsError(
            f"These are not the weights of a ghvae model ({error}). "
            "Restore the file from a backup, or make another version the champion."
        ) from None
    return model


def shipped_file(mixture: bool) -> Path:
    return SHIPPED / f"{'mixture' if mixture else 'one_gaussian'}.safetensors"


def pretrained(settings: ModelSettings) -> GHVAE:
    """The shipped model, which has seen only simulated streams, with a home's settings."""
    model = from_bytes(shipped_file(settings.mixture).read_bytes())
    model.settings = settings
    return model

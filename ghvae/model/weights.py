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
SINCE_FORMAT_2 = ("context_encoder.", "shape_prior.")


class WeightsError(GhvaeError):
    """A model's weights cannot be read."""


def to_bytes(model: GHVAE) -> bytes:
    about = {"format": model.format, "settings": msgspec.to_builtins(model.settings)}
    tensors = {name: model.state_dict()[name] for name in _stored(model)}
    return safetensors.torch.save(tensors, {KEY: json.dumps(about, sort_keys=True)})


def from_bytes(data: bytes) -> GHVAE:
    try:
        tensors = safetensors.torch.load(data)
        # The library reads metadata from files only. The header is JSON, after its length.
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        about = json.loads(header["__metadata__"][KEY])
        if about["format"] > FORMAT:
            raise WeightsError("This model was written by a newer ghvae. Upgrade ghvae to use it.")
        model = GHVAE(msgspec.convert(about["settings"], ModelSettings), about["format"])
        model.load_state_dict(model.state_dict() | {name: tensors[name] for name in _stored(model)})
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


def _stored(model: GHVAE) -> list[str]:
    """The networks that a format lacks stay at zero, where they correct nothing."""
    lacking = SINCE_FORMAT_2 if model.format == 1 else ()
    return [name for name in model.state_dict() if not name.startswith(lacking)]

"""Find the encoder's files: in the user's folder, in the cache, or once on the model hub."""

import hashlib
import logging
import os
from functools import cache
from pathlib import Path

from ghvae.errors import SettingsError, without_secrets

log = logging.getLogger(__name__)

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
SHA256 = {
    TOKENIZER: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
}
MEGABYTES = 480
HUB_SECONDS = 20  # for the hub's first answer
HUB, OFF = "hub", "off"  # the values of the setting `encoder` that are not a folder

_WITH_FOLDER = (
    f"put {WEIGHTS} and {TOKENIZER} from https://huggingface.co/{MODEL} in a folder, and set "
    '`encoder = "FOLDER"` in ghvae.toml'
)


class NoEncoderError(SettingsError):
    """The encoder cannot be had. What does not need it can go on."""


@cache
def encoder_folder(place: str) -> Path:
    """`place` is the setting `encoder`. Only a first use of the hub asks the network."""
    if place == OFF:
        raise NoEncoderError(
            f'The encoder is needed, and `encoder` is "{OFF}". Remove that setting.'
        )
    if place == HUB:
        return _from_hub()
    folder = Path(os.path.expanduser(place))  # noqa: PTH111 (Path's raises for an unknown user)
    for name, expected in SHA256.items():
        if not (folder / name).is_file():
            raise NoEncoderError(f"{folder / name} is missing. To use the encoder, {_WITH_FOLDER}.")
        with (folder / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                raise NoEncoderError(f"{folder / name} is damaged, or is not that of {MODEL}.")
    return folder


def _from_hub() -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    files = [hub.try_to_load_from_cache(MODEL, name, revision=REVISION) for name in SHA256]
    if not all(isinstance(file, str) for file in files):
        try:
            # A download would try again for minutes where there is no network.
            address = hub.hf_hub_url(MODEL, "config.json", revision=REVISION)
            hub.get_hf_file_metadata(address, timeout=HUB_SECONDS)
            log.info("Downloading the encoder %s, once: %s MB.", MODEL, MEGABYTES)
            files = [hub.hf_hub_download(MODEL, name, revision=REVISION) for name in SHA256]
        except Exception as error:  # the hub's client passes on those of the network and the disk
            cause = without_secrets(str(error)).strip().partition("\n")[0].rstrip(".")
            raise NoEncoderError(
                f"The encoder cannot be downloaded ({cause}). Check the network, or {_WITH_FOLDER}."
            ) from None
    return Path(str(files[0])).parent

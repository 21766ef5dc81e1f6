"""Find a Hugging Face model's files, and hold a topic to the ones that it began with."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from ghvae.errors import SettingsError, without_secrets

_MODEL_FILES = (".safetensors", ".bin", ".json", ".model", ".txt")


def import_transformers(model: str) -> ModuleType:
    with _explained(model):
        import transformers
    transformers.logging.disable_progress_bar()
    return transformers


def newest_revision(model: str) -> str:
    """The commit of a model on the Hub, or a digest of a folder. Offline, the cache answers."""
    if folder := _folder(model):
        return _digest(folder)
    repository, _, revision = model.partition("@")
    with _explained(model):
        import huggingface_hub

        config = huggingface_hub.hf_hub_download(
            repository, "config.json", revision=revision or None
        )
    return Path(config).parent.name  # the cache keeps it in snapshots/COMMIT


def class_names(model: str, revision: str) -> list[str]:
    """As the model's configuration lists them, without loading its weights."""
    if not (folder := _folder(model)):
        with _explained(model):
            import huggingface_hub

            name = model.partition("@")[0]
            folder = Path(
                huggingface_hub.hf_hub_download(name, "config.json", revision=revision)
            ).parent
    with _explained(model):
        return list(json.loads((folder / "config.json").read_bytes()).get("id2label", {}).values())


def load(model: str, revision: str, auto_class: str) -> tuple[Any, Any, list[str]]:
    """The network, its tokeniser, and the weights that its files lack. Its code is never run."""
    transformers = import_transformers(model)
    if (folder := _folder(model)) and revision != _digest(folder):
        raise SettingsError(
            f"The model in {folder} has changed since it was first used, and its scores would "
            "look like drift. Put the old files back, or run `ghvae rescore`."
        )
    place = str(folder) if folder else model.partition("@")[0]

    def read(**options: Any) -> tuple[Any, Any, list[str]]:
        options |= {"revision": None if folder else revision, "trust_remote_code": False}
        # The weights come last, so a cache that has them has all the rest.
        tokenizer = transformers.AutoTokenizer.from_pretrained(place, **options)
        network, report = getattr(transformers, auto_class).from_pretrained(
            place, output_loading_info=True, **options
        )
        return network, tokenizer, list(report["missing_keys"])

    with suppress(Exception):  # whatever is lacking, the next try fetches or explains it
        return read(local_files_only=True)
    with _explained(model):
        return read()


def _folder(model: str) -> Path | None:
    folder = Path(os.path.expanduser(model))  # noqa: PTH111 (Path's raises for an unknown user)
    return folder if folder.is_dir() else None


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in _MODEL_FILES and path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


@contextmanager
def _explained(model: str) -> Iterator[None]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # For a model with only .bin weights, transformers would ask the Hub to convert them.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    try:
        yield
    except Exception as error:  # each format of weights and vocabulary has errors of its own
        cause = without_secrets(str(error)).strip().partition("\n")[0].rstrip(".")
        if isinstance(error, ImportError) or "sentencepiece" in str(error).lower():
            advice = "It needs an extra: in a clone, pip install '.[transformers]'"
        else:
            advice = "Check its name and the network, or name a folder that holds the model."
        raise SettingsError(f"The model {model} cannot be loaded: {cause}. {advice}") from None

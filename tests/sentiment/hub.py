"""A model hub on loopback."""

import hashlib
from contextlib import contextmanager
from pathlib import Path

from tests import loopback
from tests.loopback import Answer, Server


class Hub(Server):
    """One repository. The headers are those that huggingface_hub's file_download.py reads."""

    def __init__(self):
        super().__init__()
        self.commits = {}

    def upload(self, folder):
        commit = f"{len(self.commits) + 1:040x}"
        self.commits[commit] = Path(folder)
        return commit

    def answer(self, request):
        revision, _, name = request.path.partition("/resolve/")[2].partition("/")
        commit = max(self.commits) if revision == "main" else revision
        headers = (("X-Repo-Commit", commit),)
        if commit not in self.commits or not (file := self.commits[commit] / name).is_file():
            return Answer(404, b"", (*headers, ("X-Error-Code", "EntryNotFound")))
        content = file.read_bytes()
        return Answer(200, content, (*headers, ("ETag", hashlib.sha1(content).hexdigest())))


@contextmanager
def serving(tmp_path, monkeypatch):
    """The hub's client asks this hub alone, and has an empty cache."""
    from huggingface_hub import constants, hf_api

    monkeypatch.setattr(loopback._Handler, "do_HEAD", loopback._Handler.do_GET, raising=False)
    with Hub() as hub:
        files = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(hf_api.api, "endpoint", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield hub

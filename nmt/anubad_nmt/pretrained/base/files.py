"""A published model's files, in a folder of the user's or downloaded from the Hugging Face hub.

Only the files named here are fetched or read, and none of them is code. The hub's client throws a
partial file away when it fails, so we keep our own cache, in which a download can be resumed.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from logging import ERROR
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock
from huggingface_hub import HfApi, errors, get_hf_file_metadata, hf_hub_url, logging
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import write_lines
from anubad_corpora.core.progress import say

_DESCRIPTION = re.compile(
    r"(config|tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab)\.json"
    r"|(source|target)\.spm|spiece\.model|sentencepiece\.bpe\.model|README\.md"
)
_SHARD = r"(-\d+-of-\d+)?"
_WEIGHTS = (  # in order of preference
    re.compile(rf"model{_SHARD}\.safetensors(\.index\.json)?"),
    re.compile(rf"pytorch_model{_SHARD}\.bin(\.index\.json)?"),
)
_HUB_NAME = re.compile(r"(?!.*--)(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_SHA256 = re.compile("[0-9a-f]{64}")
_LISTING = ".listing.json"
_TIMEOUT = 30  # seconds


class ModelFiles:
    """The files of a model in a folder. Its description is at hand, and its weights on request."""

    def __init__(self, name: str, folder: Path, sizes: dict[str, int]) -> None:
        self.name, self.folder = name, folder
        self.description = sorted(filter(_DESCRIPTION.fullmatch, sizes))
        self.weights = _weights(sizes)
        self.weight_bytes = sum(sizes[file] for file in self.weights)
        if "config.json" not in sizes or not self.weights:
            raise AnubadError(
                f"{name} is not a model of transformers: it needs config.json, and its weights as "
                "model.safetensors or pytorch_model.bin"
            )

    def fetch(self, files: Iterable[str]) -> list[Path]:
        """The paths of these files, once they are all there."""
        return [self.folder / file for file in files]


class _HubFiles(ModelFiles):
    """One revision of a model on the hub. Once it is listed, only missing files need a network."""

    def __init__(self, name: str) -> None:
        root = os.environ.get("ANUBAD_CACHE") or platformdirs.user_cache_dir("anubad")
        folder = Path(root, "pretrained", name.replace("/", "--"))
        is_listed = (folder / _LISTING).exists()
        self._listing = json.loads((folder / _LISTING).read_bytes()) if is_listed else _list(name)
        sizes = {file: size for file, (size, _) in self._listing["files"].items()}
        super().__init__(name, folder, sizes)
        if not is_listed:
            folder.mkdir(parents=True, exist_ok=True)
            write_lines(folder / _LISTING, [json.dumps(self._listing)])
        licence = self._listing["licence"]
        note = " (not for commercial use)" * ("-nc" in licence)
        size = f"{sum(sizes.values()) / 1e6:,.0f} MB"
        say(f"{name}: {size}, licence {licence}{note}, kept in {folder}")

    def fetch(self, files: Iterable[str]) -> list[Path]:
        paths = super().fetch(files)
        with FileLock(self.folder / ".lock"):
            for path in paths:
                if not path.exists():
                    with _one_error(self.name):
                        self._download(path)
        return paths

    def _download(self, path: Path) -> None:
        size, digest = self._listing["files"][path.name]
        partial = path.with_name(f".{path.name}.partial")
        with partial.open("ab") as file:
            if file.tell() > size:
                file.truncate(file.seek(0))
            http_get(
                _url(self.name, path.name, self._listing["revision"]),
                file,
                resume_size=file.tell(),
                headers=build_hf_headers(),
                expected_size=size,
                displayed_filename=path.name,
            )
        if _SHA256.fullmatch(digest):  # the hub gives one for each large file
            with partial.open("rb") as written:
                is_whole = hashlib.file_digest(written, "sha256").hexdigest() == digest
            if not is_whole:
                partial.unlink()
                raise OSError(f"{path.name} arrived damaged")
        partial.replace(path)


def locate(name: str) -> ModelFiles:
    """The folder with this name, or else the hub's model."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        sizes = {path.name: path.stat().st_size for path in folder.iterdir() if path.is_file()}
        return ModelFiles(folder.resolve().name, folder, sizes)
    if folder.exists() or not _HUB_NAME.fullmatch(name):
        raise AnubadError(f"{name} is neither a folder nor a name such as google-t5/t5-small")
    return _HubFiles(name)


def _weights(files: Iterable[str]) -> list[str]:
    return next(filter(None, (sorted(filter(kind.fullmatch, files)) for kind in _WEIGHTS)), [])


def _list(name: str) -> dict[str, Any]:
    """The present revision of a model, its licence, and each wanted file's size and digest."""
    with _one_error(name):
        info = HfApi(os.environ.get("HF_ENDPOINT")).model_info(name, timeout=_TIMEOUT)
        offered = [sibling.rfilename for sibling in info.siblings or ()]
        files = {}
        for file in [*filter(_DESCRIPTION.fullmatch, offered), *_weights(offered)]:
            found = get_hf_file_metadata(_url(name, file, info.sha), timeout=_TIMEOUT)
            if found.size is None:
                raise OSError(f"the server gives no size for {file}")
            files[file] = found.size, found.etag or ""
    licence = info.card_data.get("license") if info.card_data else None
    return {"revision": info.sha, "licence": str(licence or "not stated"), "files": files}


def _url(name: str, file: str, revision: str | None) -> str:
    return hf_hub_url(name, file, revision=revision, endpoint=os.environ.get("HF_ENDPOINT"))


@contextmanager
def _one_error(name: str) -> Iterator[None]:
    """Turn whatever the client raises into one message, and silence its log of retries."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity(ERROR)
    try:
        yield
    except errors.GatedRepoError as error:
        raise AnubadError(
            f"cannot download {name}: accept its terms on the hub, then set HF_TOKEN"
        ) from error
    except errors.RepositoryNotFoundError as error:
        raise AnubadError(f"there is no folder {name}, and no such model on the hub") from error
    except (errors.HTTPError, OSError, ValueError) as error:  # type: ignore[attr-defined]
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = f"the server answered {status}" if status else str(error).partition("\n")[0]
        raise AnubadError(
            f"cannot download {name}: {reason or 'the connection failed'}; "
            "run this again to go on from where it stopped"
        ) from error
    finally:
        logging.set_verbosity(verbosity)

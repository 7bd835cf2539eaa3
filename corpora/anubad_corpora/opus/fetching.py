"""Fetching corpora from OPUS into a folder, as the files of lines that training reads."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import write_lines
from anubad_corpora.core.progress import say
from anubad_corpora.opus.archive import unpack
from anubad_corpora.opus.catalog import OpusCorpus
from anubad_corpora.opus.download import download
from anubad_corpora.text.languages import Pair

_MEGABYTE = 1 << 20
_ROUNDING = 1024  # bytes that a listed size may lack


def fetch(
    corpora: Sequence[OpusCorpus], pair: Pair, folder: Path, megabytes: float, by_name: bool
) -> None:
    """Add the corpora to the folder. One that fails changes nothing and stops no other.

    A listed size may be wrong, so the archives are held to `megabytes` in all as they arrive. One
    that was asked for by name may have that much to itself, or twice its listed size.
    """
    allowance = int(min(megabytes, 1 << 40) * _MEGABYTE) + _ROUNDING * len(corpora)
    failures, total = [], 0
    for corpus in corpora:
        listed = int((corpus.megabytes or 0) * _MEGABYTE)
        most = max(allowance, 2 * listed) if by_name else max(allowance - total, 0)
        try:
            if _is_fetched(corpus, pair, folder):
                say(f"{corpus.name} is already in {folder}; delete its files to fetch it again")
                total += listed + 1
            else:
                total += _fetch_one(corpus, pair, folder, most)
        except AnubadError as error:
            say(str(error))
            failures.append(corpus.name)
    if failures:
        raise AnubadError(
            f"could not fetch {', '.join(failures)}; the same command tries those again"
        )
    if not total:
        raise AnubadError("nothing fetched: the archives hold no pairs")


def _files(corpus: OpusCorpus, pair: Pair, folder: Path) -> list[Path]:
    return [folder / f"{corpus.name}.{suffix}" for suffix in (*pair, "docs", "opus.json")]


def _is_fetched(corpus: OpusCorpus, pair: Pair, folder: Path) -> bool:
    """Files that we fetched are kept too, since the user may have corrected them."""
    source, target, documents, record = (path.exists() for path in _files(corpus, pair, folder))
    if not record and (source or target or documents):
        raise AnubadError(f"{folder} has {corpus.name} files that were not fetched; move them")
    return source and target


def _fetch_one(corpus: OpusCorpus, pair: Pair, folder: Path, most_bytes: int) -> int:
    """Return the archive's size, or 0 if it is empty."""
    # Beside the folder, so that a rename moves the files, and a failure leaves no empty corpus.
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fetch", dir=folder.resolve().parent) as scratch:
        *sides, documents, record = _files(corpus, pair, Path(scratch))
        read = partial(unpack, codes=corpus.codes, sides=sides, documents=documents)
        facts = download(corpus.url, corpus.name, read, most_bytes)
        if not facts["pairs"]:
            say(f"Skipped {corpus.name}: it holds no pairs")
            return 0
        about = {
            "corpus": corpus.name,
            "version": corpus.version,
            "url": corpus.url,
            "fetched": datetime.now(UTC).date().isoformat(),
        }
        write_lines(record, [json.dumps(about | facts, indent=2, ensure_ascii=False)])
        folder.mkdir(exist_ok=True)
        (folder / documents.name).unlink(missing_ok=True)  # of an earlier version
        for path in filter(Path.exists, [record, documents, *sides]):  # the sides mark it as done
            shutil.move(path, folder / path.name)
    say(f"{corpus.name}: {facts['pairs']:,} pairs")
    return int(facts["bytes"])

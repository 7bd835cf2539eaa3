"""Public corpora from OPUS (Tiedemann 2012), as line files that training reads."""

import hashlib
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from anubad_corpora.core.compression import check_expansion
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import aligned_rows, write_lines
from anubad_corpora.core.progress import say
from anubad_corpora.opus.download import download
from anubad_corpora.text.languages import Pair, base, side_named

_LIST_BYTES = 16 << 20
_NAME = re.compile(r"[A-Za-z0-9][\w.+-]{0,99}", re.ASCII)  # it becomes a file's name


class OpusCorpus(NamedTuple):
    """A corpus that OPUS lists for a language pair. It does not always state the sizes."""

    name: str
    version: str
    url: str
    megabytes: float | None
    pairs: int | None


def list_corpora(pair: Pair, api: str) -> list[OpusCorpus]:
    """The latest version of each corpus of the pair, smallest first."""
    source, target = sorted(code if "_" in code[-3:] else base(code) for code in pair)
    query = {"source": source, "target": target, "preprocessing": "moses", "version": "latest"}
    rows = download(f"{api}?{urlencode(query)}", "the list of corpora", _rows, _LIST_BYTES)
    corpora = {corpus.name: corpus for row in rows if (corpus := _parse_row(row, pair))}
    if not corpora:
        raise AnubadError(f"OPUS lists no corpus for {pair}")
    return sorted(corpora.values(), key=lambda corpus: (corpus.megabytes is None, corpus.megabytes))


def choose(corpora: list[OpusCorpus], names: Sequence[str], megabytes: float) -> list[OpusCorpus]:
    """The named corpora, or else the smallest ones that are within the allowance together."""
    by_name = {corpus.name.lower(): corpus for corpus in corpora}
    for name in names:
        if name.lower() not in by_name:
            known = ", ".join(corpus.name for corpus in corpora[:30])
            raise AnubadError(f"OPUS has no corpus '{name}' for this pair; it has {known}")
    if names:
        return list(dict.fromkeys(by_name[name.lower()] for name in names))
    chosen, left = [], megabytes
    for corpus in corpora:
        if corpus.megabytes is not None and corpus.megabytes <= left:
            chosen.append(corpus)
            left -= corpus.megabytes
    if others := ", ".join(corpus.name for corpus in corpora if corpus not in chosen):
        advice = f"over {megabytes:g} MB in all, or of unknown size; name them to fetch them"
        if not chosen:
            raise AnubadError(f"nothing fetched: {others} would be {advice}")
        say(f"Leaving out {others}: {advice}")
    return chosen


def fetch(corpora: Sequence[OpusCorpus], pair: Pair, folder: Path) -> None:
    """Add the corpora to the folder. One that fails changes nothing and stops no other."""
    failures = []
    for corpus in corpora:
        try:
            _fetch_one(corpus, pair, folder)
        except AnubadError as error:
            say(str(error))
            failures.append(corpus.name)
    if failures:
        raise AnubadError(
            f"could not fetch {', '.join(failures)}; the same command tries those again"
        )


def _fetch_one(corpus: OpusCorpus, pair: Pair, folder: Path) -> None:
    record = folder / f"{corpus.name}.opus.json"
    files = [folder / f"{corpus.name}.{language}" for language in pair]
    if not record.exists() and any(path.exists() for path in files):
        raise AnubadError(f"{folder} has {corpus.name} files that were not fetched; move them")
    if all(path.exists() for path in files):  # the user may have corrected them since
        say(f"{corpus.name} is already in {folder}; delete its files to fetch it again")
        return
    # Beside the folder, so that a rename moves the files, and a failure leaves no empty corpus.
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fetch", dir=folder.resolve().parent) as scratch:
        unpacked = [Path(scratch, path.name) for path in files]
        facts = download(corpus.url, corpus.name, lambda path: _unpack(path, pair, unpacked))
        date = datetime.now(UTC).date().isoformat()
        about = {
            "corpus": corpus.name,
            "version": corpus.version,
            "url": corpus.url,
            "fetched": date,
        }
        folder.mkdir(exist_ok=True)
        write_lines(record, [json.dumps(about | facts, indent=2, ensure_ascii=False)])
        for path, final in zip(unpacked, files, strict=True):
            shutil.move(path, final)
    say(f"{corpus.name}: {facts['pairs']:,} pairs")


def _unpack(path: Path, pair: Pair, files: list[Path]) -> dict[str, Any]:
    """Write the archive's two sides, and return what to record. Its own paths are never used."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        check_expansion("it", path.stat().st_size, sum(member.file_size for member in members))
        sides = {side_named(m.filename.rpartition(".")[2], pair): m for m in members}
        for side, file in enumerate(files):
            if side not in sides:
                raise AnubadError(f"it has no {pair[side]} side")
            with archive.open(sides[side]) as packed, file.open("wb") as plain:
                shutil.copyfileobj(packed, plain)
        notes = {
            member.filename.lower(): archive.read(member).decode(errors="replace")
            for member in members
            if member.filename in ("README", "LICENSE")
        }
    pairs = sum(1 for _ in aligned_rows(*files))
    if not pairs:
        raise AnubadError("it holds no pairs")
    with path.open("rb") as stored:
        digest = hashlib.file_digest(stored, "sha256").hexdigest()
    return {"pairs": pairs, "bytes": path.stat().st_size, "sha256": digest, **notes}


def _rows(path: Path) -> list[Any]:
    reply = json.loads(path.read_bytes())
    rows = reply.get("corpora") if isinstance(reply, dict) else None
    if not isinstance(rows, list):
        raise AnubadError("the reply is not a list of corpora")
    return rows


def _parse_row(row: Any, pair: Pair) -> OpusCorpus | None:
    """The corpus in a row of the list; None unless the row is an archive of both sides."""
    if not isinstance(row, dict) or not _NAME.fullmatch(name := str(row.get("corpus") or "")):
        return None
    url, kilobytes = str(row.get("url")), _count(row.get("size"))
    stated = {side_named(str(row[key]), pair) for key in ("source", "target") if key in row}
    if None in stated or not re.fullmatch(r"https?://[!-~]+\.zip", url):
        return None
    version = "".join(filter(str.isprintable, str(row.get("version", ""))))
    megabytes = None if kilobytes is None else kilobytes / 1024
    return OpusCorpus(name, version, url, megabytes, _count(row.get("alignment_pairs")))


def _count(value: object) -> int | None:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,15}", str(value)) else None

"""The list of corpora that OPUS (Tiedemann 2012) has for a language pair."""

import json
import re
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.opus.download import download
from anubad_corpora.text.languages import Pair, base, scripts

_LIST_BYTES = 32 << 20
_NAME = re.compile(r"[A-Za-z0-9][\w.+-]{0,99}", re.ASCII)  # it becomes a file's name
# OPUS mostly files Chinese by region, so a script stands for the regions that write it.
_CHINESE = {
    "hant": ["zh_Hant", "zh_TW", "zh_tw", "zh_HK", "zht"],
    "hans": ["zh_Hans", "zh_CN", "zh_cn", "zhs", "zh"],
}


class OpusCorpus(NamedTuple):
    """A corpus that OPUS lists for a language pair. It does not always state the sizes."""

    name: str
    version: str
    url: str
    megabytes: float | None
    pairs: int | None
    codes: Pair  # the pair as this corpus spells it


def list_corpora(pair: Pair, api: str) -> list[OpusCorpus]:
    """The latest version of each corpus of the pair, smallest first."""
    corpora: dict[str, OpusCorpus] = {}
    choices = [Pair(*codes) for codes in product(*map(spellings, pair)) if codes[0] != codes[1]]
    queries = [(codes, {"source": min(codes), "target": max(codes)}) for codes in choices]
    # The service sorts two codes before it looks, and so misses the rows that it holds in the
    # other order, such as Samanantar's. A query with one code finds them.
    queries += [(codes, {"target": min(codes)}) for codes in choices[:1]]
    for codes, languages in queries:
        query = urlencode(languages | {"preprocessing": "moses", "version": "latest"})
        for row in download(f"{api}?{query}", "the list of corpora", _rows, _LIST_BYTES):
            corpus = _parse_row(row, codes)
            if corpus and (corpus.name not in corpora or corpora[corpus.name].pairs == 0):
                corpora[corpus.name] = corpus
    if not corpora:
        plain = Pair(*map(base, pair))
        advice = f"; try --pair {plain}" if plain != pair and plain.source != plain.target else ""
        raise AnubadError(f"OPUS lists no corpus for {pair}{advice}")
    return sorted(corpora.values(), key=lambda corpus: (corpus.megabytes is None, corpus.megabytes))


def spellings(language: str) -> list[str]:
    """The codes that OPUS may file a language under, the likeliest first.

    The service compares codes exactly, and has both pt_BR and pt_br. A region or script is kept,
    since without it the text may be of another, except in a code such as asm_Beng, whose scheme
    always states the script.
    """
    code, _, variant = language.partition("_")
    short = base(language)
    if not variant:
        return [short]
    if short == "zh" and variant.lower() in _CHINESE:
        return _CHINESE[variant.lower()]
    if len(variant) == 4 and len(code) == 3 and scripts(language) == scripts(short):
        return [short]
    usual = variant.title() if len(variant) == 4 else variant.upper()
    return [f"{short}_{usual}", f"{short}_{variant.lower()}"]


def _rows(path: Path) -> list[Any]:
    reply = json.loads(path.read_bytes())
    rows = reply.get("corpora") if isinstance(reply, dict) else None
    if not isinstance(rows, list):
        raise AnubadError("the reply is not a list of corpora")
    return rows


def _parse_row(row: Any, codes: Pair) -> OpusCorpus | None:
    """The corpus in a row of the list; None unless the row is an archive of both sides."""
    if not isinstance(row, dict) or not _NAME.fullmatch(name := str(row.get("corpus") or "")):
        return None
    url, kilobytes = str(row.get("url")), _count(row.get("size"))
    stated = [row[key] for key in ("source", "target") if key in row]
    is_ours = stated in ([], [*codes], [*codes.reversed()])
    if not is_ours or not re.fullmatch(r"https?://[!-~]+\.zip", url):
        return None
    version = "".join(filter(str.isprintable, str(row.get("version", ""))))
    megabytes = None if kilobytes is None else kilobytes / 1024
    return OpusCorpus(name, version, url, megabytes, _count(row.get("alignment_pairs")), codes)


def _count(value: object) -> int | None:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,15}", str(value)) else None

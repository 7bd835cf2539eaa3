"""Translation memories in TMX 1.1 to 1.4."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from anubad_corpora.core.files import read_bytes
from anubad_corpora.formats.entries import OtherLanguagesError, ReadOptions, SentencePair
from anubad_corpora.formats.xml import XML_LANG, segment_text, stream_elements
from anubad_corpora.text.languages import Pair, closeness, side_named


def read_tmx(path: Path, pair: Pair, options: ReadOptions) -> Iterator[SentencePair]:
    """A pair for each unit with both languages. Of several regions, the closest is taken."""
    labels: set[str] = set()
    rank, found = cache(partial(_rank, pair)), False
    for unit in stream_elements(read_bytes(path), str(path), options.encoding, "tmx", "tu"):
        texts, best = ["", ""], [0, 0]
        for variant in unit.iterchildren("{*}tuv"):
            label = variant.get(XML_LANG) or variant.get("lang") or "?"
            labels.add(label)
            side, close = rank(label)
            if close > best[side]:
                best[side] = close
                texts[side] = segment_text(next(variant.iterchildren("{*}seg"), None))
        if all(best):
            found = True
            yield SentencePair(texts[0], texts[1], unit.sourceline or 0)
    if labels and not found:
        raise OtherLanguagesError(str(path), labels, pair)


def _rank(pair: Pair, label: str) -> tuple[int, int]:
    side = side_named(label, pair)
    return (0, 0) if side is None else (side, closeness(label, pair[side]))

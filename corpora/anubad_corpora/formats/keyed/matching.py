"""Sentence pairs from two keyed files: the texts that have the same key, or the same verse."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import read_bytes
from anubad_corpora.core.progress import say
from anubad_corpora.formats.entries import OtherLanguagesError, SentencePair, orient_by_script
from anubad_corpora.formats.keyed import keyed_format, parser_for
from anubad_corpora.formats.keyed.pairing import pair_folders, pair_named
from anubad_corpora.formats.keyed.resource import Key, NotMessagesError, Resource
from anubad_corpora.text.languages import Pair, side_named

_BRIDGE = re.compile(r"(\d{1,3})\u200f?-(\d{1,3})")  # verses that were translated as one: 4-5


class _Text(NamedTuple):
    text: str
    line: int


def read_keyed_paths(
    paths: Sequence[Path], pair: Pair, encoding: str | None
) -> Iterator[SentencePair]:
    """The pairs of the keyed files that the user named, or of two folders of such files."""
    if not paths[0].is_dir():
        sides = pair_named(paths, pair, encoding)
    elif not (sides := pair_folders(paths[0], paths[1], pair, encoding)):
        raise AnubadError(f"{paths[0]} and {paths[1]} have no message file or book in common")
    for source, target in sides:
        try:
            yield from read_keyed(source, target, pair, encoding)
        except NotMessagesError as error:
            if source in paths:
                raise
            say(f"Skipped: {error}")


def read_keyed(
    source: Path, target: Path, pair: Pair, encoding: str | None
) -> Iterator[SentencePair]:
    """The pairs of two files, in the source's order. A text that was only copied is no pair."""
    is_bible = keyed_format(source) == "usfm"
    resources = [_read(path, pair, encoding) for path in (source, target)]
    stated = resources[0].language
    if stated and side_named(stated.text, pair) == 1:
        resources.reverse()
    sources, targets = (_texts(resource, is_bible) for resource in resources)
    if is_bible:
        sources, targets = _bridged(sources, targets), _bridged(targets, sources)
        _warn_of_numbering(sources, targets, source)
    if sources and targets and not sources.keys() & targets.keys():
        say(f"{source} and {target} have no {'verse' if is_bible else 'key'} in common")
    pairs = (
        SentencePair(text, targets[key].text, line, f"{key[1]} {key[0]}" if is_bible else None)
        for key, (text, line) in sources.items()
        if key in targets and targets[key].text != text
    )
    return orient_by_script(pairs, pair)


def _read(path: Path, pair: Pair, encoding: str | None) -> Resource:
    resource = parser_for(path)(read_bytes(path), str(path), encoding)
    if not resource.is_empty:
        resource.check(str(path))
    if resource.language and side_named(resource.language.text, pair) is None:
        raise OtherLanguagesError(str(path), [resource.language.text], pair)
    return resource


def _texts(resource: Resource, is_bible: bool) -> dict[Key, _Text]:
    """Each key's text. A verse's lines are joined, and headings have no key to be matched by."""
    texts: dict[Key, _Text] = {}
    line, at = 1, 0
    for value in resource.values():
        line, at = line + resource.text.count("\n", at, value.start), max(at, value.start)
        text = value.text.encode(errors="replace").decode()  # an escape may be half a character
        if not text.strip() or (not value.key[-1] if is_bible else value.is_setting):
            continue
        if is_bible:
            _append(texts, value.key, _Text(text, line))
        else:
            texts[value.key] = _Text(text, line)
    return texts


def _bridged(verses: dict[Key, _Text], others: dict[Key, _Text]) -> dict[Key, _Text]:
    """The verses, joined where the other side has several as one."""
    bridges: dict[Key, Key] = {}  # by each of their verses
    for key in others.keys() - verses.keys():
        if bridge := _BRIDGE.fullmatch(key[-1]):
            keys = [(*key[:-1], str(n)) for n in range(int(bridge[1]), int(bridge[2]) + 1)]
            if all(part in verses for part in keys):
                bridges |= dict.fromkeys(keys, key)
    joined: dict[Key, _Text] = {}
    for key, verse in verses.items():
        _append(joined, bridges.get(key, key), verse)
    return joined


def _append(verses: dict[Key, _Text], key: Key, new: _Text) -> None:
    earlier = verses.get(key, _Text("", new.line))
    words = f"{earlier.text} {new.text}".replace("~", " ").split()  # ~ is a no-break space
    verses[key] = _Text(" ".join(words), earlier.line)


def _warn_of_numbering(sources: dict[Key, _Text], targets: dict[Key, _Text], path: Path) -> None:
    """Traditions number some chapters' verses differently, and then the pairs are shifted."""
    ours, theirs = (
        {key[0]: re.findall(r"\d+", key[-1])[-1:] for key in side} for side in (sources, targets)
    )
    if chapters := [chapter for chapter, last in ours.items() if theirs.get(chapter, last) != last]:
        say(
            f"{path}: the two sides end on different verses in chapter {', '.join(chapters)}; "
            "if they are numbered differently, those pairs are wrong"
        )

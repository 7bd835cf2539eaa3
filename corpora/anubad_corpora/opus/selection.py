"""Choosing among a pair's corpora: the best of each domain first, and nothing twice."""

from collections.abc import Sequence

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.opus.catalog import OpusCorpus

# Corpora that people translated, by domain. The most generally useful come first in each list.
_DOMAINS = {
    "talks": "TED2020 NeuLab-TedTalks TED2013 TedTalks",
    "news": "News-Commentary GlobalVoices SETIMES pmindia ALT",
    "parliament": "Europarl UNPC MultiUN",
    "everyday": "Tatoeba infopankki",
    "books": "Books",
    "software": "GNOME KDE4 OpenOffice Ubuntu",
    "encyclopaedia": "wikimedia KFTT",
    "science": "ECDC SciELO EMEA CAPES",
    "law": "EUconst DGT JRC-Acquis ECB ELITR-ECA",
    "religion": "bible-uedin Tanzil",
}
# Mined from the web, loosely aligned, or only names and titles.
_NOISY = (
    "Samanantar Anuvaad OpenSubtitles QED TildeMODEL ParaCrawl JParaCrawl MultiParaCrawl "
    "WikiMatrix Wikipedia CCMatrix NLLB HPLT MultiHPLT giga-fren EUbookshop EuroPat CCAligned "
    "MultiCCAligned PHP KDEdoc XLEnt WikiTitles LinguaTools-WikiTitles"
)
# Releases of much the same text.
_FAMILIES = (
    _DOMAINS["talks"],
    "UNPC MultiUN",
    "CCAligned MultiCCAligned",
    "ParaCrawl MultiParaCrawl",
    "HPLT MultiHPLT",
    "CCMatrix NLLB",
    "WikiTitles LinguaTools-WikiTitles",
)
_TEST_SETS = ("wmt-news", "tico-19", "flores", "ntrex")  # how their names start
_SHOWN = 12  # names in a message


def choose(corpora: list[OpusCorpus], names: Sequence[str], megabytes: float) -> list[OpusCorpus]:
    """The named corpora, or else the best ones that are within the allowance together."""
    if names:
        return _named(corpora, names)
    chosen: list[OpusCorpus] = []
    left_out: dict[str, list[str]] = {}
    left = megabytes
    for corpus in _best_first(corpora):
        if corpus.name.lower().startswith(_TEST_SETS):
            reason = "test sets, which would flatter a model's scores"
        elif _is_empty(corpus):
            reason = "empty"
        elif any(_is_same_text(corpus, other) for other in chosen):
            reason = "the same text as another"
        elif corpus.megabytes is None or corpus.megabytes > left:
            reason = f"over {megabytes:g} MB in all, or of unknown size"
        else:
            chosen.append(corpus)
            left -= corpus.megabytes
            continue
        left_out.setdefault(reason, []).append(corpus.name)
    notes = [f"{_some(skipped)}: {reason}" for reason, skipped in left_out.items()]
    if not chosen:
        raise AnubadError(f"nothing fetched. {'. '.join(notes)}. Name a corpus to fetch it")
    for note in notes:
        say(f"Leaving out {note}")
    if notes:
        say("Name a corpus to fetch it all the same.")
    return chosen


def _named(corpora: list[OpusCorpus], names: Sequence[str]) -> list[OpusCorpus]:
    by_name = {corpus.name.lower(): corpus for corpus in corpora}
    for name in names:
        if name.lower() not in by_name:
            known = _some([corpus.name for corpus in _best_first(corpora)])
            raise AnubadError(f"OPUS has no corpus '{name}' for this pair; it has {known}")
    return list(dict.fromkeys(by_name[name.lower()] for name in names))


def _best_first(corpora: list[OpusCorpus]) -> list[OpusCorpus]:
    """One of each domain in turn, then those that we do not know, and last the noisy ones."""
    listed = {corpus.name for corpus in corpora}
    ranks = {name: (2, place, 0) for place, name in enumerate(_NOISY.split())}
    for domain, names in enumerate(_DOMAINS.values()):
        present = [name for name in names.split() if name in listed]
        ranks |= {name: (0, turn, domain) for turn, name in enumerate(present)}
    return sorted(corpora, key=lambda corpus: ranks.get(corpus.name, (1, 0, 0)))


def _is_empty(corpus: OpusCorpus) -> bool:
    """Whether it lists no pairs, or more of them than its archive has bytes."""
    if corpus.pairs is None or corpus.megabytes is None:
        return corpus.pairs == 0
    return not 0 < corpus.pairs <= corpus.megabytes * (1 << 20) + 1024


def _is_same_text(first: OpusCorpus, second: OpusCorpus) -> bool:
    if any({first.name, second.name} <= set(family.split()) for family in _FAMILIES):
        return True
    # The ELRC's collections are listed under several names, which only their sizes connect.
    if not (first.name.startswith("ELR") and second.name.startswith("ELR")):
        return False
    if not (first.pairs and second.pairs and first.megabytes and second.megabytes):
        return False
    slack = 0.1 * first.megabytes + 2 / 1024
    return abs(first.pairs - second.pairs) <= 1 and abs(first.megabytes - second.megabytes) <= slack


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more

"""Training the unknown-word handler from a corpus's word links: variants and transliteration."""

import json
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from anubad_corpora.core.bitext import Bitext, encode_bitext
from anubad_corpora.core.files import write_lines
from anubad_smt.align.aligner import AlignerSettings, train_aligner
from anubad_smt.align.links import Links
from anubad_smt.align.translation_table import WHOLE_WORD
from anubad_smt.decode.options import Source
from anubad_smt.lm.ensemble import train_ensemble
from anubad_smt.lm.estimate import LanguageModelSettings
from anubad_smt.morphology.variants import learn_rules
from anubad_smt.phrases.building import PhraseSettings, build_table
from anubad_smt.transliteration.mining import linked_words, mine
from anubad_smt.transliteration.transliterator import TABLE, Transliterator, letters_of, script_of
from anubad_smt.tune.tuner import DevSet, tune
from anubad_smt.unknown.names import learn_names
from anubad_smt.unknown.options import HANDLER_FILE, TRANSLITERATOR_KEY

_FEWEST_PAIRS = 100
_PAIRS_FOR_LOANWORDS = 1000  # with fewer, an unknown word is more use to the reader as it is
_HELD_OUT = 400
_SHARE_KEPT = 0.25  # of a large letter model's n-grams
_TUNING_ROUNDS = 2
_WEIGHTS = {
    "unknown_word": [1.0],
    "word_penalty": [-0.5],
    "language_model": [0.3],
    "translation": [0.25, 0.05, 0.3, 0.05],
}


def train_unknown_word_handler(
    folder: Path, bitext: Bitext, links: Links, variants: bool, transliteration: bool, threads: int
) -> dict[str, Any]:
    """Fill the folder that `load_unknown_word_handler` reads, and return a summary."""
    rules = learn_rules(bitext, links) if variants else []
    linked = linked_words(bitext, links) if transliteration else []
    pairs = [
        pair for pair, probability in zip(linked, mine(linked), strict=True) if probability > 0.5
    ]
    transliterator = None
    if len(pairs) >= _FEWEST_PAIRS:
        transliterator = train_transliterator(folder, pairs, bitext.target_words.words, threads)
    names = learn_names(bitext, linked) if transliterator else {}
    saved = {"rules": rules, TRANSLITERATOR_KEY: transliterator, "names": names}
    write_lines(folder / HANDLER_FILE, [json.dumps(saved)])
    return {"variant rules": len(rules), "transliterations": len(pairs)}


def train_transliterator(
    folder: Path, pairs: Sequence[tuple[str, str]], words: Iterable[str], threads: int
) -> dict[str, Any]:
    """Learn from transliterated `pairs`, and from target `words` what a word looks like.

    Return the arguments that `Transliterator` needs beside the folder.
    """
    script = script_of(pairs[0][1])
    spaced = [(_spaced(source), _spaced(target.lower())) for source, target in pairs]
    random.Random(0).shuffle(spaced)
    held_out = min(_HELD_OUT, len(spaced) // 10)
    sources, references = zip(*spaced[:held_out], strict=True)
    bitext = encode_bitext(*zip(*spaced[held_out:], strict=True))
    _, links = train_aligner(bitext, AlignerSettings(stem_lengths=(WHOLE_WORD,)), threads)
    settings = PhraseSettings(longest=4, keep=10, always_quantised=True)
    build_table(folder / TABLE, bitext, links, settings, threads)

    # The held-out words stay unseen, as the words to be transliterated will be.
    examples = {_spaced(word.lower()) for word in words if script_of(word) == script}
    alphabet = bitext.target_words.copy()
    targets = [target for _, target in spaced[held_out:]]
    text = alphabet.add(sorted(examples - set(references)) + targets)
    train_ensemble(folder, [text], alphabet, LanguageModelSettings(), 0, threads, _SHARE_KEPT)

    decoder = Transliterator(folder, script, _WEIGHTS).decoder
    dev = DevSet(decoder, [Source(word.split(" ")) for word in sources], references, threads)
    decoder, _ = tune(decoder, dev, _TUNING_ROUNDS)
    weights = decoder.feature_index.named(decoder.weights)
    return {"script": script, "weights": weights, "names_only": len(pairs) < _PAIRS_FOR_LOANWORDS}


def _spaced(word: str) -> str:
    return " ".join(letters_of(word))

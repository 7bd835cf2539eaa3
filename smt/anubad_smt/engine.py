"""The phrase-based engine as its callers see it, token strings in and out, and how it is loaded."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from anubad_corpora.core.engine import AlignedPair, Example, Hypothesis, Request, Terms
from anubad_smt.decode.decoded import Decoded
from anubad_smt.decode.decoder import Decoder, plan_batches
from anubad_smt.decode.derivation import as_hypothesis, describe
from anubad_smt.features.feature_list import load_features
from anubad_smt.features.standard import NOISY_CHANNEL_WEIGHTS, index_features
from anubad_smt.fidelity import FIDELITY_FILE, Fidelity, load_fidelity
from anubad_smt.kernels.parallel import Shard, in_order
from anubad_smt.kernels.turns import giving_way, has_turn
from anubad_smt.lm.ensemble import load_ensemble
from anubad_smt.morphology.segmentation import SEGMENTER_FILE, load_segmenter
from anubad_smt.moses.feature_names import MosesFeature
from anubad_smt.negation.options import NegationHandler
from anubad_smt.online.cache_model import with_cache
from anubad_smt.online.examples import with_example, with_links
from anubad_smt.online.phrase_table import DynamicTable
from anubad_smt.phrases.table import PAIR_COUNT, SCORE_NAMES, STANDARD_SCORES, load_table, unpad
from anubad_smt.settings import NOISY_CHANNEL, USUAL_LIMIT, DecoderSettings
from anubad_smt.unknown.options import load_unknown_word_handler
from anubad_smt.unknown.source import Preprocessed, SourcePreprocessor

Result = TypeVar("Result")

TABLE_FILE, ALIGNER_FILE = "phrases.bin", "aligner.bin"


class TableEntry(NamedTuple):
    """One translation in the phrase table."""

    target: str
    seen: float  # how often the pair was extracted
    probabilities: list[float]  # in the order of `PhraseEngine.probability_names`
    reordering: list[float]  # monotone, swap, discontinuous; backward and then forward


@dataclass(frozen=True)
class PhraseEngine:
    """A decoder, with the steps before and after it. It is an `Engine`, and `Adaptable`."""

    decoder: Decoder
    preprocessor: SourcePreprocessor
    dynamic_table: DynamicTable
    threads: int
    # If it replays a Moses model: that model's feature functions, as its moses.ini names them.
    moses_features: Sequence[MosesFeature] = ()

    forces_numbers = False

    def translate(self, request: Request) -> list[list[Hypothesis]]:
        """Each sentence's best different translations. This engine reads no context."""
        sentences, terms = request.sentences, request.terms
        read = read_hypotheses if request.with_links else _read_texts
        batches = self.decode(
            sentences, read, terms, request.nbest, request.nbest > 1, request.examples
        )
        return list(chain.from_iterable(batches))

    @property
    def phrase_engine(self) -> Self:
        """Itself. An engine that is built on a phrase table names the inner engine here."""
        return self

    @property
    def probability_names(self) -> Sequence[str]:
        """What the probabilities of a `TableEntry` are."""
        return SCORE_NAMES[: min(self.decoder.table.score_count, STANDARD_SCORES)]

    def look_up(self, phrase: str) -> list[TableEntry]:
        """The phrase table's translations of a tokenised phrase."""
        entries = self.decoder.table.look_up(self.preprocess([phrase])[0].source.words)
        return [
            TableEntry(
                target=self.decoder.target_words.decode(target),
                seen=float(entry["counts"][PAIR_COUNT]),
                probabilities=np.exp(entry["scores"][:STANDARD_SCORES]).tolist(),
                reordering=np.exp(entry["reordering"]).tolist(),
            )
            for entry, target in zip(entries, unpad(entries["target"]).tolist(), strict=True)
        ]

    def align(self, pairs: Sequence[tuple[str, str]]) -> list[AlignedPair] | None:
        """Word-align corrected (source, target) pairs, with each source as the decoder sees it."""
        sentences = self.preprocess([source for source, _ in pairs])
        sources = [" ".join(sentence.source.words) for sentence in sentences]
        return self.dynamic_table.align(sources, [target for _, target in pairs])

    def adapted(self, pairs: Sequence[AlignedPair]) -> Self:
        """An engine that also knows the words and phrases of these pairs."""
        table = replace(self.dynamic_table, corrections=pairs, table=self.decoder.table)
        return replace(self, decoder=with_cache(self.decoder, pairs), dynamic_table=table)

    def preprocess(self, sentences: Sequence[str], terms: Terms = None) -> list[Preprocessed]:
        """Each sentence as the decoder's words, with its options from outside the phrase table."""
        found = self.preprocessor.preprocess(sentences, terms)
        return list(map(self._add_learned, found)) if self.dynamic_table.phrases else found

    def _add_learned(self, sentence: Preprocessed) -> Preprocessed:
        """Add the phrases learned from corrections. They replace an unknown word's options."""
        words, extras = sentence.source.words, sentence.source.extra_options
        learned = self.dynamic_table.suggest(words, self.decoder.table.score_count)
        spans = {(option.start, option.stop) for option in learned}
        kept = [
            extra for extra in extras if extra.is_forced or (extra.start, extra.stop) not in spans
        ]
        return sentence._replace(source=sentence.source._replace(extra_options=kept + learned))

    def _add_examples(self, batch: list[Preprocessed], examples: Sequence[Example | None]) -> None:
        """Add to each sentence the aligned parts of its close match, if it has one."""
        found = {at: example for at, example in enumerate(examples) if example}
        pairs = self.align([(one.source, one.target) for one in found.values()]) if found else None
        for (at, example), pair in zip(found.items(), pairs or (), strict=False):
            batch[at] = with_example(batch[at], example, pair, self.decoder.table.score_count)

    def decode(
        self,
        sentences: Sequence[str],
        read: Callable[[Decoded, list[Preprocessed]], Result],
        terms: Terms = None,
        nbest: int = 1,
        distinct: bool = False,
        examples: Mapping[int, Example] | None = None,
    ) -> Iterator[Result]:
        """Decode the sentences in batches, and yield what `read` makes of each batch, in order.

        A batch is preprocessed on its own thread, so Python's share overlaps with the search.
        Threads take turns at that. If they shared the GIL they would all finish it together, and
        no search would be running meanwhile.
        """
        turn = threading.Lock()

        def work(batch: Shard) -> Result:
            start, stop = batch
            with turn:
                preprocessed = self.preprocess(sentences[start:stop], terms and terms[start:stop])
                if examples:
                    self._add_examples(preprocessed, list(map(examples.get, range(start, stop))))
            sources = [sentence.source for sentence in preprocessed]
            with giving_way():
                decoded = self.decoder.decode(sources, nbest, distinct)
            return read(decoded, preprocessed)

        lengths = [sentence.count(" ") + 1 for sentence in sentences]
        threads = 1 if has_turn() else self.threads  # the caller has the others at work already
        batches = plan_batches(lengths, threads, nbest)
        return in_order(work, batches, max(1, min(threads, len(batches))))


def read_hypotheses(decoded: Decoded, sentences: list[Preprocessed]) -> list[list[Hypothesis]]:
    """Each sentence's derivations as hypotheses, with their phrases and links."""
    lists = describe(decoded, [sentence.tokens for sentence in sentences])
    return [
        [as_hypothesis(with_links(derivation, sentence)) for derivation in derivations]
        for sentence, derivations in zip(sentences, lists, strict=True)
    ]


def _read_texts(decoded: Decoded, _: list[Preprocessed]) -> list[list[Hypothesis]]:
    found = list(map(Hypothesis, decoded.texts()))
    return [found[first:last] for first, last in pairwise(decoded.derivations.first.tolist())]


class StageOutput(Protocol):
    """What a finished training stage left."""

    @property
    def folder(self) -> Path: ...

    @property
    def files(self) -> Collection[str]: ...

    @property
    def summary(self) -> Mapping[str, Any]: ...


def load_engine(
    stages: Mapping[str, StageOutput],
    settings: DecoderSettings,
    threads: int,
    fidelity: Fidelity | None = None,
) -> PhraseEngine:
    """The engine that these stages make up. Before tuning, it has the initial weights.

    `fidelity` is for a model older than that stage. Its features keep their initial weights.
    """
    folders = {name: stage.folder for name, stage in stages.items()}
    table = load_table(folders["phrases"] / TABLE_FILE)
    words, models, word_maps = load_ensemble(folders["lm"], stages["lm"].files)
    tuned = stages["tune"].summary if "tune" in stages else {}

    features = load_features(folders)
    if tuned:  # a feature that is newer than the model has no weight, and no part in it
        features = [feature for feature in features if feature.name in tuned["weights"]]
    if "fidelity" in folders:
        fidelity = load_fidelity(folders["fidelity"] / FIDELITY_FILE)
    if fidelity:
        features = [*fidelity.features(words.size), *features]
    index = index_features(len(models), table.score_count, features)
    if tuned:
        weights = index.vector(index.named(index.initial_weights()) | tuned["weights"])
    elif settings.weights == NOISY_CHANNEL:
        weights = index.vector(NOISY_CHANNEL_WEIGHTS)
    else:
        weights = index.initial_weights()
    search = settings.search(tuned.get("distortion_limit", USUAL_LIMIT))
    decoder = Decoder(table, words, models, word_maps, weights, search, features)

    handler = segmenter = negation = None
    if "guesses" in folders:
        segmenter = load_segmenter(folders["words"] / SEGMENTER_FILE)
        lexicon = fidelity.lexicon if fidelity else None
        handler = load_unknown_word_handler(folders["guesses"], segmenter, table, words, lexicon)
    if fidelity and fidelity.negation.polarity:
        negation = NegationHandler(fidelity.negation, table, words, segmenter)
    dynamic_table = DynamicTable(folders["align"] / ALIGNER_FILE)
    return PhraseEngine(decoder, SourcePreprocessor(handler, negation), dynamic_table, threads)

"""The bodies of the training stages. Each reads earlier stages' folders and fills its own.

Each takes its inputs, then its settings, then its folder, and returns a summary. The settings are
all that it sees of the user's choices, and the pipeline fingerprints them.
"""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import bar, say
from anubad_corpora.core.ragged import Ragged, offsets_of
from anubad_nmt.config import NetworkConfig
from anubad_nmt.data.corpus import EncodedCorpus, sorted_batches
from anubad_nmt.data.placeholder_pairs import find_word_pairs
from anubad_nmt.data.subwords import EMPTY, START, SYMBOLS, Ids, Subwords
from anubad_nmt.data.text import TrainingText
from anubad_nmt.network.files import TensorFile, load_network, sections
from anubad_nmt.network.hardware import choose_device, choose_precision
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.beam import BeamSearch
from anubad_nmt.search.shortlist import learn_shortlist, load_shortlist
from anubad_nmt.settings import HardwareSettings, TrainingSettings
from anubad_nmt.training import distributed
from anubad_nmt.training.checkpoints import DevLoss
from anubad_nmt.training.initialisation import initialise
from anubad_nmt.training.schedule import Phase, TimeLimit
from anubad_nmt.training.step import Updater
from anubad_nmt.training.trainer import Trainer

_CORPUS = "corpus.safetensors"
_SHORTEST_FRAGMENT = 16  # subwords; however short the training sentences, input is cut no finer
_MOST_ALIGNED = 100_000  # pairs; a shortlist gains little from more

# Given two texts and their subwords' strings, the two ends of each link between them.
Aligner = Callable[[Ragged, Ragged, list[str]], tuple[Ids, Ids]]


@dataclass(frozen=True)
class SubwordSettings:
    """What `encode` reads."""

    merges: int
    threshold: int
    max_length: int


@dataclass(frozen=True)
class NetworkSettings:
    """What `train_network` reads."""

    training: TrainingSettings
    phase: Phase
    earlier_epochs: int  # passes over this corpus by the network that this one starts from
    minutes: float | None  # as asked for: the seconds that are left differ from run to run
    reads_draft: bool  # the corpus has a draft of every sentence, which the network revises


@dataclass(frozen=True)
class PredictionSettings:
    """What `predict` reads."""

    beam: int
    hardware: HardwareSettings
    minutes: float | None  # as asked for; with `share_read`, it decides the time allowed
    share_read: float  # of the contexts in training, how many will be predictions


def encode(
    train: TrainingText,
    dev: TrainingText,
    earlier: Path | None,
    settings: SubwordSettings,
    folder: Path,
) -> dict[str, Any]:
    """Learn the subwords, or take the `earlier` ones, and write them with the encoded corpus.

    Pairs that are too long are left out.
    """
    if earlier:
        subwords = Subwords.load(earlier)
    else:
        sentences = train.pairs.source + train.pairs.target
        subwords = Subwords.learn(sentences, settings.merges, settings.threshold)
    max_length = settings.max_length
    kept, kept_dev = (_encode(text, subwords, max_length) for text in (train, dev))
    if not len(kept):
        raise AnubadError(f"every training pair is longer than max_length={max_length} subwords")
    if skipped := len(train.weights) - len(kept):
        say(f"Skipped {skipped:,} pairs longer than max_length={max_length} subwords")
    if not len(kept_dev):
        say("There is no dev set, so validation uses the training data")
    kept = replace(kept, word_pairs=find_word_pairs(kept.source, kept.target, subwords))
    subwords.save(folder)
    _write(folder, len(subwords), kept, kept_dev if len(kept_dev) else kept)
    return {
        "vocabulary": len(subwords),
        "pairs": len(kept),
        "skipped": skipped,
        "with_context": int(kept.follows.sum()),
        "target_tokens": kept.target_tokens,
        "subwords_a_word": sum(map(len, kept.target))
        / sum(line.count(" ") + 1 for line in train.pairs.target),
    }


def shortlist(
    data: Path, align: Aligner, earlier: Path | None, _settings: None, folder: Path
) -> dict[str, Any]:
    """Write the shortlist of the corpus in `data`, added to an `earlier` one."""
    vocabulary, train, _ = _read(data)
    every = len(train) // _MOST_ALIGNED + 1
    source, target = (
        Ragged(np.concatenate(side), offsets_of(list(map(len, side))))
        for side in (train.source[::every], train.target[::every])
    )
    links = align(source, target, Subwords.load(data).pieces)
    learned = learn_shortlist(source, target, links, vocabulary)
    (learned.joined(load_shortlist(earlier, vocabulary)) if earlier else learned).save(folder)
    return {"links": len(links[0])}


def train_network(
    data: Path,
    start: Path | None,
    lexicon: Path | None,
    limit: TimeLimit,
    settings: NetworkSettings,
    folder: Path,
) -> dict[str, Any]:
    """Train a network on the corpus in `data`.

    It starts from the network in `start`, or from the shortlist in `lexicon`, or else at random.
    """
    training = settings.training
    vocabulary, train, dev = _read(data)
    torch.manual_seed(training.seed)
    model = _new_network(vocabulary, train, settings, load_network(start) if start else None)
    if lexicon:
        initialise(model, train, load_shortlist(lexicon, vocabulary))
    updater = Updater(model, train, training, settings.earlier_epochs)
    name = "context model" if model.config.side != "none" else "sentence model"
    name = "guided model" if settings.reads_draft else name
    trainer = Trainer(updater, DevLoss(model, dev, training), settings.phase, limit, folder)
    summary = trainer.run(name, lambda: distributed.begin(updater))
    return {"settings": asdict(training), **summary}


def predict(
    data: Path, network: Path, seconds: float | None, settings: PredictionSettings, folder: Path
) -> dict[str, Any]:
    """Write the corpus again, with a translation of each sentence that is another's context."""
    deadline = time.monotonic() + (np.inf if seconds is None else seconds)
    vocabulary, train, dev = _read(data)
    model = load_network(network).to(choose_device(settings.hardware.device))
    model = model.frozen(choose_precision(settings.hardware.precision, model.device))
    search = BeamSearch(model, settings.beam)
    dev, train = _predict(search, model, dev, deadline), _predict(search, model, train, deadline)
    _write(folder, vocabulary, train, dev)
    wanted, made = int(train.follows.sum()), sum(len(ids) > 0 for ids in train.predicted)
    if made < wanted:
        say(f"There was time to predict {made:,} of {wanted:,} contexts; the rest are references")
    return {"predicted": made, "wanted": wanted}


def _encode(text: TrainingText, subwords: Subwords, max_length: int) -> EncodedCorpus:
    source, target = subwords.encode(text.pairs.source), subwords.encode(text.pairs.target)
    # A tag tells the network that a source is a machine's work (Caswell et al., 2019).
    for line in range(len(source) - text.synthetic, len(source)):
        source[line] = np.insert(source[line], 0, START)
    ids, none = text.pairs.documents, [EMPTY] * len(source)
    corpus = EncodedCorpus(
        source,
        target,
        predicted=[draft[: 2 * max_length] for draft in subwords.encode(text.drafts)] or none,
        word_pairs=none,
        follows=np.array([i > 0 and ids[i] == ids[i - 1] for i in range(len(ids))], bool),
        weights=text.weights.astype(np.float32),
    )
    lengths = (max(len(one), len(other)) for one, other in zip(source, target, strict=True))
    return corpus.select([line for line, length in enumerate(lengths) if length <= max_length])


def _new_network(
    vocabulary: int, train: EncodedCorpus, network: NetworkSettings, start: Transformer | None
) -> Transformer:
    settings = network.training
    outputs = np.union1d(np.arange(SYMBOLS), np.concatenate(train.target))
    longest = max(min(_SHORTEST_FRAGMENT, settings.max_length), *map(len, train.source))
    if start is None:
        sizes = settings.width, settings.heads, settings.feed_forward
        layers = settings.encoder_layers, settings.decoder_layers
        priors = settings.position_bias, settings.lexical_prior
        config = NetworkConfig(vocabulary, *sizes, *layers, *priors)
    else:
        config = start.config
        outputs = np.union1d(outputs, start.outputs.numpy())
        longest = max(longest, config.longest_source)
    config = replace(
        config,
        side=settings.context if settings.context in ("none", "source") else "target",
        architecture=settings.architecture,
        context_layers=settings.context_layers,
        context_length=settings.context_length,
        reads_draft=network.reads_draft,
        longest_source=longest,
        length_ratio=sum(map(len, train.target)) / sum(map(len, train.source)),
    )
    model = Transformer(config, torch.from_numpy(outputs))
    if start is not None:
        model.start_from(start)
    return model


def _predict(
    search: BeamSearch, model: Transformer, corpus: EncodedCorpus, deadline: float
) -> EncodedCorpus:
    lines = (np.flatnonzero(corpus.follows) - 1).tolist()
    wanted = corpus.examples(model.config, np.ones(len(corpus), bool), {}, lines)
    keys = [(example.source.tobytes(), example.context.tobytes()) for example in wanted]
    distinct = dict(zip(keys, wanted, strict=True))
    distinct_keys = list(distinct)
    examples = [example._replace(target=EMPTY) for example in distinct.values()]
    batches = sorted_batches(examples, search.batch_tokens)
    found = {}
    with bar(len(examples), "predicted contexts", "sentence") as shown:
        # In random order, so that a deadline leaves out no length in particular.
        for batch in np.random.default_rng(0).permutation(len(batches)):
            if time.monotonic() > deadline:
                break
            numbers = batches[batch]
            for number, best in zip(numbers, search([examples[n] for n in numbers]), strict=True):
                found[distinct_keys[number]] = best.ids
            shown.update(len(numbers))
    predicted = [EMPTY] * len(corpus)
    for line, key in zip(lines, keys, strict=True):
        predicted[line] = found.get(key, EMPTY)
    return replace(corpus, predicted=predicted)


def _write(folder: Path, vocabulary: int, train: EncodedCorpus, dev: EncodedCorpus) -> None:
    tensors = sections(train=train.to_tensors(), dev=dev.to_tensors())
    TensorFile({"vocabulary": vocabulary}, tensors).write(folder / _CORPUS)


def _read(folder: Path) -> tuple[int, EncodedCorpus, EncodedCorpus]:
    stored = TensorFile.read(folder / _CORPUS)
    train, dev = (EncodedCorpus.from_tensors(stored.section(name)) for name in ("train", "dev"))
    return stored.header["vocabulary"], train, dev

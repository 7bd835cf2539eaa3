"""What the pointer architecture learns under the default schedule, and from which text."""

import random

import pytest

import anubad
from anubad.engines import ctx_nmt
from anubad.engines.nmt_data import TextSettings, read_text
from anubad_corpora.core.engine import Example, Request, best_texts
from anubad_corpora.core.files import write_lines
from anubad_corpora.formats.entries import ReadOptions
from anubad_nmt import stages
from anubad_nmt.data.subwords import START
from tests.nmt import toy

SIZE = ("width", "heads", "feed_forward", "encoder_layers", "decoder_layers", "subwords", "device")
WORDS = [first + second for first in ("ba", "do", "ki", "mu", "se") for second in "lmnrst"]


def write(folder, **sets):
    folder.mkdir()
    for name, columns in sets.items():
        for suffix, lines in zip(("en", "de", "docs"), columns, strict=False):
            write_lines(folder / f"{name}.{suffix}", lines)
    return folder


def repetitions(documents, seed):
    """Each document is four random words, and then the same again. Its sources tell nothing."""
    draw, source, target = random.Random(seed), [], []
    for _ in range(documents):
        source += [f"new words {seed} please", *[f"same words {seed} again"] * 3]
        target += [" ".join(draw.sample(WORDS, 4))] * 4
    return source, target, [str(line // 4) for line in range(len(source))]


def test_a_context_that_holds_the_answer_drives_the_loss_near_0(tmp_path):
    corpus = write(tmp_path / "corpus", train=repetitions(300, 0), dev=repetitions(10, 1))
    settings = {name: toy.SMALL[name] for name in SIZE} | {"epochs": 8, "batch_tokens": 300}
    options = {"corpus": corpus, "model": tmp_path / "model", "tokenized": True, "threads": 1}
    engine = ctx_nmt.load(anubad.train("ctx-nmt", "en-de", settings=settings, **options), 1)
    answers = repetitions(30, 2)[1][::4]

    def loss(contexts):
        previous = [("", context) for context in contexts]
        scores = engine.score(["same words 0 again"] * 30, previous, answers)
        return -sum(scores) / 30 / 5

    assert loss(answers) < 0.25  # label smoothing alone costs 0.1
    assert loss(answers[1:] + answers[:1]) > 2

    # A close match is read as a context is.
    documents = [["same words 0 again"]] * 30
    examples = {at: Example("", answer, 0.8) for at, answer in enumerate(answers)}
    guided = best_texts(engine, Request(documents, examples=examples))
    assert sum(map(str.__eq__, guided, answers)) >= 27
    distant = {at: example._replace(similarity=0.7) for at, example in examples.items()}
    assert not set(best_texts(engine, Request(documents, examples=distant))) & set(answers)


@pytest.fixture
def two_domains(tmp_path):
    """Half of the corpus is like dev, and half has other words."""
    source, target, _ = toy.make_set(300, seed=0)
    draw = random.Random(0)
    others = [" ".join(draw.sample(WORDS, 4)) for _ in source]
    dev = [[f"{line} ." for line in side] for side in toy.make_set(10, seed=1)[:2]]
    write(tmp_path / "corpus", train=(source + others, target + others[::-1]), dev=dev)
    write(tmp_path / "uniform", train=(source * 2, target * 2), dev=dev)
    return tmp_path


def test_the_corpus_is_weighted_towards_dev_only_if_a_part_is_clearly_closer(two_domains):
    def weights(corpus, relevance=True):
        model = toy.train(two_domains, corpus + "-model", corpus, epochs=0.01)
        settings = TextSettings(relevance, model.pair, ReadOptions())
        return read_text(model.corpus, (), None, None, settings)[0].weights

    mixed = weights("corpus")
    assert mixed[:100].min() > 0.9 and mixed[-100:].max() < 0.2
    assert weights("corpus", relevance=False).min() == weights("uniform").min() == 1


def test_a_lexicon_and_tagged_back_translations_join_the_corpus(tmp_path):
    corpus = toy.write_corpus(tmp_path / "corpus", documents=40)
    write_lines(tmp_path / "lexicon.tsv", ["yak\tyako"])
    write_lines(tmp_path / "mono.de", ["nu sees won doga ereh", "il sllac etal cato llew"])
    model = anubad.train(
        "ctx-nmt", "en-de", corpus=corpus, model=tmp_path / "model", threads=1, tokenized=True,
        mono=tmp_path / "mono.de", lexicon=tmp_path / "lexicon.tsv",
        settings=toy.SMALL | {"epochs": 0.5},
    )  # fmt: skip
    _, train, _ = stages._read(model.stages["subwords"].folder)
    decode = ctx_nmt.load(model, 1)._subwords.decode
    assert (decode(train.source[-3]), decode(train.target[-3])) == ("yak", "yako")
    assert [source[0] == START for source in train.source[-3:]] == [False, True, True]
    assert any({"calls", "cat"} <= set(decode(source).split()) for source in train.source[-2:])
    assert not train.follows[-3:].any() and "phrases" not in model.stages

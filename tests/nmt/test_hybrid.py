"""The hybrid, on the pronoun task: the draft has the words, and only context gives the pronoun."""

import random

import numpy as np
import pytest

import anubad
from anubad.engines import hybrid, reads_context
from anubad.engines.hybrid.engine import _align_rewrite
from anubad.engines.hybrid.selection import FEATURES, Selector, _agreement
from anubad.engines.hybrid.tuning import tune_selector
from anubad_corpora.core.engine import (
    AlignedWord,
    Example,
    Hypothesis,
    Request,
    Segment,
    Term,
    best_texts,
)
from anubad_corpora.core.files import read_lines, write_lines
from anubad_corpora.text.languages import parse_pair
from anubad_corpora.text.polarity import Polarity
from anubad_nmt.search.revisions import Drafted, Revision
from anubad_nmt.settings import PRESETS, NeuralSettings
from anubad_smt.engine import PhraseEngine
from anubad_smt.tune.metrics import code_points
from tests.nmt import toy

SOURCE, TARGET, IDS = toy.make_set(20, seed=7)
DOCUMENTS = [SOURCE[start : start + 5] for start in range(0, len(SOURCE), 5)]
SELECTOR = Selector(Polarity.seeded(parse_pair("de-en")), {"the", "of", "to", "not"})
QUICK = {"tuning_rounds": 1, "word_classes": 0, "word_forms": False, "word_order": False}


def train(folder, epochs, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(PRESETS, "default", NeuralSettings(**toy.SMALL | {"epochs": epochs}))
        places = {"corpus": folder / "corpus", "model": folder / "hybrid"}
        return anubad.train(
            "hybrid", "en-de", tokenized=True, threads=1, settings=QUICK, **places, **options
        )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hybrid")
    corpus = toy.write_corpus(folder / "corpus")
    for suffix, line in {"en": "we sees yak now", "de": "nu sees won yako", "docs": "y"}.items():
        write_lines(corpus / f"train.{suffix}", [*read_lines(corpus / f"train.{suffix}"), line])
    return train(folder, epochs=10)


@pytest.fixture(scope="module")
def engine(model):
    return hybrid.load(model, 1)


def right(outputs):
    return np.mean(list(map(str.__eq__, outputs, TARGET)))


def test_the_network_mends_what_the_draft_cannot_know(model, engine):
    assert right(best_texts(engine.phrase_engine, Request(DOCUMENTS))) < 0.75
    assert right(best_texts(engine, Request(DOCUMENTS))) >= 0.95
    drafts, selected = model.stages["selection"].summary["rounds"]
    assert selected["bleu"] > drafts["bleu"] + 10 and reads_context(model)


def test_a_training_draft_comes_from_a_model_that_never_saw_its_line(model, engine):
    assert "yako" in best_texts(engine.phrase_engine, Request([["we sees yak now"]]))[0]
    assert "yak" in read_lines(model.stages["drafts"].folder / "train")[-1].split()


def test_a_given_or_previous_translation_is_the_context(engine):
    for noun, pronoun in (("cato", "il"), ("doga", "ela")):
        before = f"nu sees won {noun}"
        requests = (
            Request([["it sees hen now"]], previous=("", before)),
            Request([["we sees fox now", "it sees hen now"]], given={0: before}),
        )
        for request in requests:
            (best,) = engine.translate(request)[-1]
            assert (best.text, best.context) == (f"{pronoun} sees won heno", before)


def test_a_list_holds_the_draft_and_a_rewrite_has_links(engine):
    drafts = best_texts(engine.phrase_engine, Request(DOCUMENTS))
    lists = engine.translate(Request(DOCUMENTS, nbest=2, with_links=True))
    assert all(d in (one.text for one in own) for d, own in zip(drafts, lists, strict=True))
    rewritten = [best for draft, (best, _) in zip(drafts, lists, strict=True) if best.text != draft]
    assert rewritten
    assert all(
        [list(word.links) for word in best.words][1:] == [[1], [3], [2]] for best in rewritten
    )


def test_terms_corrections_unknown_words_and_long_lines_survive(model, engine):
    terms = [[Term(2, 3, "xx yy")]] * len(SOURCE)
    assert all("xx yy" in text for text in best_texts(engine, Request(DOCUMENTS, terms=terms)))
    taught = engine.adapted(engine.align([("gnu", "miau")]))
    assert "miau" in best_texts(taught, Request([["we sees gnu now"]]))[0]
    assert "zebra" in best_texts(engine, Request([["we sees zebra now"]]))[0]
    long = Request([[" ".join(SOURCE[:30]), ""]])
    assert best_texts(engine, long) == best_texts(engine.phrase_engine, long)


def test_a_close_match_reaches_the_network_only_through_the_draft(engine):
    def candidates(**examples):
        request = Request([["we sees cat now"]], **examples)
        return engine.revise(request, lambda _: [[0]])[0].candidates

    example = Example("we sees hen now", "nu sees won heno", 0.75)
    assert candidates(examples={0: example}) == candidates()


def test_a_candidates_score_does_not_depend_on_the_draft(engine):
    source = "we sees cat now"
    (rewrites,) = engine.network.revise([Drafted(source, (), "", "nu sees won cato")])
    other = rewrites[-1]
    (again,) = engine.network.revise([Drafted(source, (), "", other.text)])
    assert other.text != rewrites[0].text
    assert again[0].score == pytest.approx(other.score, abs=0.05)


def test_a_network_that_has_learnt_nothing_has_no_say(tmp_path, capsys):
    corpus = toy.write_corpus(tmp_path / "corpus", documents=30)
    for path in corpus.glob("*.de"):  # the drafts are then right
        path.write_text(path.read_text().replace("ela ", "il "))
    write_lines(tmp_path / "mono.de", ["nu sees won doga ereh", "il sllac etal cato llew"])
    model = train(tmp_path, epochs=0.2, mono=tmp_path / "mono.de")
    assert "the phrase-based drafts will stand" in capsys.readouterr().err
    assert isinstance(hybrid.load(model, 1), PhraseEngine) and not reads_context(model)
    assert model.stages["drafts"].summary["drafts"] == model.stages["subwords"].summary["pairs"]


def drafted(text, origins=()):
    origins = dict(origins)
    words = text.split()
    return Hypothesis(
        text,
        [
            AlignedWord(w, [at], Segment([at], origins.get(w, "table")))
            for at, w in enumerate(words)
        ],
    )


@pytest.mark.parametrize(
    ("rewrite", "is_faithful"),
    [
        ("give the children 25 drops of Zol", True),
        ("children give 25 drops Zol", True),
        ("give the kids 25 drops of Zol", True),
        ("give the 25 drops of Zol", False),
        ("give to the 25 drops of Zol", False),
        ("give the children 250 drops of Zol", False),
        ("give the children 25 drops of syrup", False),
    ],
)
def test_a_rewrite_may_replace_a_word_but_not_drop_one(rewrite, is_faithful):
    draft = drafted("give children the 25 drops of Zol", {"Zol": "learned"})
    assert SELECTOR.is_faithful("gib", draft, rewrite) == is_faithful


@pytest.mark.parametrize(
    ("source", "draft", "is_faithful"),
    [("iss nicht", "do not eat", False), ("iss", "do not eat", True), ("iss", "do eat", False)],
)
def test_a_rewrite_changes_polarity_only_if_the_draft_had_it_wrong(source, draft, is_faithful):
    rewrite = "do eat" if "not" in draft else "do not eat"
    assert SELECTOR.is_faithful(source, drafted(draft), rewrite) == is_faithful


@pytest.mark.parametrize(
    ("source", "draft", "is_faithful"),
    [
        ("iss den Reis", "eat the rice", False),
        ("iss den Reis iss den Reis", "eat the rice", True),
        ("iss den Reis nimm den Reis", "have the rice have the rice", True),
    ],
)
def test_a_rewrite_repeats_a_phrase_only_if_its_source_or_draft_does(source, draft, is_faithful):
    assert SELECTOR.is_faithful(source, drafted(draft), "eat the rice eat the rice") == is_faithful


def test_a_rewrites_words_are_linked_through_the_draft():
    words = _align_rewrite(drafted("a b c d e", {"e": "forced"}), "e a x y c d")
    assert [list(word.links) for word in words] == [[4], [0], [1], [1], [2], [3]]
    assert [word.segment.origin for word in words] == ["forced"] + ["network"] * 5


def test_agreement_is_0_for_the_same_text_and_falls_with_each_change():
    texts = ["one two three", "one two tree", "five six", "alone", "a b", "a b"]
    with_draft, with_rewrites = _agreement(code_points(texts), np.array([0, 3, 4, 6]))
    assert 0 == with_draft[0] > with_draft[1] > with_draft[2]
    assert with_draft[3:].tolist() == with_rewrites[3:].tolist() == [0, 0, 0]
    assert with_rewrites[0] == pytest.approx(with_draft[1:3].mean())


@pytest.mark.parametrize("is_telling", [True, False])
def test_dev_trusts_the_network_only_if_its_scores_tell_the_better_text(is_telling):
    draw, references, lists, rows = random.Random(0), TARGET * 3, [], []
    for reference in references:
        is_better = draw.random() < 0.3
        wrong = reference.replace(reference.split()[1], "oops")
        texts = (wrong, reference) if is_better else (reference, wrong)
        scores = -3, -3 + (2 * is_better - 1 if is_telling else 0) + draw.uniform(-0.5, 0.5)
        lists.append([Revision(text, score, 5) for text, score in zip(texts, scores, strict=True)])
        rows += [[score, 5, 0, place == 0, 0, 0, 0] for place, score in enumerate(scores)]
    assert len(rows[0]) == len(FEATURES)
    summary = tune_selector(lists, np.array(rows, float), references)
    assert bool(summary["weights"]) == is_telling
    assert (summary["rounds"][1]["bleu"] > 99) == is_telling

"""What `anubad_corpora.core.engine` promises, checked on every engine in the registry."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import anubad
from anubad.cli import main
from anubad.engines import ENGINES, reads_context, recipe_for
from anubad.model.manifest import Model
from anubad_corpora.core.engine import Adaptable, Request, Scorer, Term, best_texts
from tests.models import train

DOCUMENTS = [["we eat rice today", "they sell fish"], [], ["you see salt again", "we buy tea"]]
SENTENCES = Request(DOCUMENTS).sentences


def imported(corpus, folder):
    train("smt", corpus, folder / "trained", word_forms=False, word_classes=0)
    for command in (
        ["export", "--model", folder / "trained", "--moses", folder / "moses"],
        ["import", folder / "moses" / "moses.ini", "--model", folder / "model", "--pair", "en-as"],
    ):
        result = CliRunner().invoke(main, list(map(str, command)))
        assert result.exit_code == 0, result.output
    return Model.open(folder / "model")


@pytest.fixture(scope="module", params=ENGINES)
def model(request, toy_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "moses":
        return imported(toy_corpus, folder)
    if request.param == "pretrained":
        return pytest.importorskip("tests.nmt.pretrained.tiny").fine_tuned(toy_corpus, folder)
    return train(request.param, toy_corpus, folder)


@pytest.fixture(scope="module")
def engine(model):
    return recipe_for(model.engine).load(model, 1)


def test_each_sentence_gets_one_hypothesis(engine):
    assert list(map(len, engine.translate(Request(DOCUMENTS)))) == [1] * len(SENTENCES)
    assert engine.translate(Request([])) == engine.translate(Request([[]])) == []


def test_lists_and_links_leave_the_best_text_alone(engine):
    lists = engine.translate(Request(DOCUMENTS, nbest=3, with_links=True))
    assert [best.text for best, *_ in lists] == best_texts(engine, Request(DOCUMENTS))
    for sentence, hypotheses in zip(SENTENCES, lists, strict=True):
        assert len({hypothesis.text for hypothesis in hypotheses}) == len(hypotheses) <= 3
        words = hypotheses[0].words
        assert [word.text for word in words] == hypotheses[0].text.split()
        links = {at for word in words for at in word.links}
        assert links and links <= set(range(len(sentence.split())))


def test_documents_are_independent_and_threads_may_share_the_engine(engine):
    with ThreadPoolExecutor(3) as pool:
        alone = pool.map(lambda document: best_texts(engine, Request([document])), DOCUMENTS)
    assert [text for texts in alone for text in texts] == best_texts(engine, Request(DOCUMENTS))


def test_a_term_is_written_once_and_linked_to_its_source(engine):
    terms = [[Term(2, 3, "ৰুটী")]] * len(SENTENCES)
    for (best,) in engine.translate(Request(DOCUMENTS, terms=terms, with_links=True)):
        (word,) = (word for word in best.words if word.text == "ৰুটী")
        assert (list(word.links), word.segment.origin) == ([2], "forced")


def test_the_recipe_describes_its_engine(model, engine):
    recipe = recipe_for(model.engine)
    assert recipe.is_adaptable == isinstance(engine, Adaptable)
    assert set(recipe.search_settings) <= set(model.settings)
    if isinstance(engine, Scorer):
        contexts = [None, ("we eat rice", "আমি খাওঁ ভাত")]
        scores = engine.score(["we buy tea"] * 2, contexts, ["আমি কিনো চাহ"] * 2)
        assert max(scores) < 0 and (scores[0] != scores[1]) == reads_context(model)
    if not reads_context(model):
        apart = Request([[sentence] for sentence in SENTENCES])
        assert best_texts(engine, apart) == best_texts(engine, Request(DOCUMENTS))


def test_the_translator_keeps_corrections_and_glossary_terms(model):
    translator = anubad.Translator(model, 1, glossary={"rice": "ৰুটী"})
    translator.learn([("they sell fish", "নমস্কাৰ")])
    first, second = translator.translate(DOCUMENTS[0])
    translator.undo()
    assert "ৰুটী" in first and second == "নমস্কাৰ"

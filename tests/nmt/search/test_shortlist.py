from collections import Counter

import numpy as np
import pytest
import torch

from anubad.engines import ctx_nmt
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.ragged import from_rows
from anubad_nmt.data.context import compose
from anubad_nmt.data.subwords import EMPTY, END, SYMBOLS
from anubad_nmt.search.beam import BeamSearch
from anubad_nmt.search.output_layer import OutputLayer
from anubad_nmt.search.shortlist import learn_shortlist, load_shortlist
from tests.nmt import toy

VOCABULARY = 900


@pytest.fixture(scope="module")
def corpus():
    """Word w translates to VOCABULARY + SYMBOLS - 1 - w, in order."""
    source = np.random.default_rng(0).integers(SYMBOLS, VOCABULARY, (600, 5))
    texts = from_rows(source.tolist()), from_rows((VOCABULARY + SYMBOLS - 1 - source).tolist())
    return *texts, (np.arange(source.size),) * 2


def test_the_table_counts_each_link_twice_and_its_neighbours_once(corpus):
    source, target = (text.values.tolist() for text in corpus[:2])
    shortlist = learn_shortlist(*corpus, VOCABULARY)
    for word in set(source[:30]):
        places = [at for at, other in enumerate(source) if other == word]
        counts = Counter(t for at in places for t in [target[at], *target[max(at - 1, 0) : at + 2]])
        found = zip(shortlist.targets[word].tolist(), shortlist.chances[word].tolist(), strict=True)
        expected = {t: count / (len(places) + 2) for t, count in counts.items()}
        assert {t: chance for t, chance in found if chance} == pytest.approx(expected)


def test_a_list_holds_the_translations_the_source_and_the_context(corpus):
    model = toy.random_network(VOCABULARY, side="target")
    words, context = corpus[0].row(3), np.int32([700, 701])
    outputs = OutputLayer(model, learn_shortlist(*corpus, VOCABULARY), 256)
    allowed = outputs.of([compose(model.config, words, context)])
    listed = allowed.ids(torch.arange(256)[None])[0].tolist()
    assert listed[:SYMBOLS] == list(range(SYMBOLS))
    assert len(set(listed)) == 256
    assert {*words, *context, *corpus[1].row(3)} <= set(listed)


def test_search_scores_as_a_full_pass_over_the_list_does_alone_or_in_a_batch(corpus):
    model = toy.random_network(VOCABULARY, lexical_prior=True)
    shortlist = learn_shortlist(*corpus, VOCABULARY)
    examples = [compose(model.config, corpus[0].row(n)[: 1 + n % 5], EMPTY) for n in range(10)]
    search, outputs = BeamSearch(model, 3, 1.0, shortlist, 256), OutputLayer(model, shortlist, 256)
    for example, best in zip(examples, search(examples), strict=True):
        assert search([example])[0].ids.tolist() == best.ids.tolist()
        listed, target = outputs.of([example]).ids(torch.arange(256)[None])[0], [*best.ids, END]
        with torch.no_grad():
            prediction = model([example._replace(target=np.int32(target))])
            logits = prediction.logits()[: len(target)]
        scores = logits[range(len(target)), target] - logits[:, listed].logsumexp(1)
        assert best.score == pytest.approx(float(scores.mean()), abs=1e-4)


def test_a_list_for_another_vocabulary_is_refused(corpus, tmp_path):
    learn_shortlist(*corpus, VOCABULARY).save(tmp_path)
    with pytest.raises(AnubadError, match="does not match"):
        load_shortlist(tmp_path, VOCABULARY - 1)


def test_training_aligns_the_subwords_and_fine_tuning_keeps_what_was_learnt(tmp_path):
    def translation_of(word, model):
        engine = ctx_nmt.load(model, 1)
        [[source]] = engine._subwords.encode([word])
        targets, chances, _ = load_shortlist(
            model.stages["shortlist"].folder, len(engine._subwords)
        )
        return engine._subwords.decode(targets[source, chances[source].argmax(), None].numpy())

    settings = {"shortlist": 1, "epochs": 1, "context": "none"}
    first = toy.train(toy.write_corpus(tmp_path / "corpus").parent, **settings)
    assert translation_of("hears", first) == "sraeh"
    for path in toy.write_corpus(tmp_path / "new", documents=20).glob("*.en"):
        path.write_text(path.read_text().replace("hears", "sees"))
    tuned = toy.train(tmp_path, "tuned", "new", start_from=first.folder, **settings)
    assert translation_of("hears", tuned) == "sraeh"

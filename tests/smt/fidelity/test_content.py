import random
from dataclasses import replace

import numpy as np
import pytest

from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.decode.options import Source, collect_options
from anubad_smt.features.batch import PlacedOptions
from anubad_smt.features.punctuation import punctuation_feature
from anubad_smt.features.support.feature import support_feature
from anubad_smt.features.support.lexicon import learn_support
from anubad_smt.morphology.segmentation import train_segmenter
from anubad_smt.morphology.variants import relatives
from anubad_smt.phrases.building import PhraseSettings, build_table
from anubad_smt.phrases.phrase_alignment import list_links
from anubad_smt.phrases.table import (
    ALL_SCORES,
    DIRECT_PHRASE,
    INVERSE_PHRASE,
    RARITY,
    STANDARD_SCORES,
    load_table,
)
from anubad_smt.transliteration.transliterator import Transliteration
from anubad_smt.unknown import options
from anubad_smt.unknown.names import learn_names
from anubad_smt.unknown.options import UnknownWordHandler
from tests.smt.fidelity import made_up
from tests.smt.phrases import toy


def diagonal(source, target):
    return source.split(), target.split(), {(at, at) for at in range(len(source.split()))}


CORPUS = [
    *[diagonal("we see red fish", "ami dekhu ronga mas")] * 8,
    *[diagonal("they sell good rice", "xihot bese bhal bhat")] * 8,
    diagonal("we see red boats", "ami dekhu ronga nao"),
    diagonal("they sell red pond", "mas ami bhat Thames"),  # no translation at all
    diagonal("well", "kua"),  # as from a word list
    diagonal("we see good well", "ami dekhu bhal suker"),
]


def table_of(tmp_path, corpus):
    bitext, links = toy.encode(corpus)
    build_table(tmp_path / "table", bitext, links, PhraseSettings())
    return load_table(tmp_path / "table"), learn_support(bitext, links), bitext


def test_a_link_is_as_good_as_the_links_around_it(tmp_path):
    table, lexicon, _ = table_of(tmp_path, CORPUS)

    def support(source, target):
        return lexicon.least_support(table.source_words[source], [table.target_words[target]])

    assert support("fish", "mas") > support("boats", "nao") > 0.5 > support("pond", "Thames")
    assert support("well", "kua") > support("well", "suker") > support("well", "mas") == 0


def test_a_rare_word_that_translators_add_freely_is_no_content_word():
    filler = [diagonal(f"s{at} s{at + 1}", f"t{at} t{at + 1}") for at in range(9000)]
    added = [([f"s{at}"], [f"t{at}", "gerne"], {(0, 0)}) for at in range(10)]
    stray = [(["s1"], ["t1", "Thames"], {(0, 0)})]
    bitext, links = toy.encode(filler + added + stray)
    content = learn_support(bitext, links).target_content
    assert content[bitext.target_words["gerne"]] == 0
    assert content[bitext.target_words["t5"]] == 1
    assert content[bitext.target_words["Thames"]] >= 0.5


@pytest.mark.parametrize("step", [1, -1], ids=["in the target", "in the source"])
def test_a_compound_is_supported_by_both_its_parts(step):
    parts = [diagonal("stone", "Stein"), diagonal("stairs", "Treppe"), diagonal("old", "alt")]
    whole = ["old", "stone", "stairs"], ["alt", "Steintreppe"], {(0, 0), (1, 1)}
    bitext, links = toy.encode([(*pair[:2][::step], pair[2]) for pair in [*parts * 6, whole]])
    lexicon = learn_support(bitext, links)

    def support(*words):
        source, target = words[::step]
        return lexicon.least_support(bitext.source_words[source], [bitext.target_words[target]])

    assert support("stone", "Steintreppe") > 0.9 and support("stairs", "Steintreppe") > 0.9
    assert support("stairs", "Stein") == support("old", "Steintreppe") == 0


@pytest.mark.parametrize("step", [1, -1], ids=["in the target", "in the source"])
def test_a_word_that_keeps_coming_with_another_has_its_support(step):
    usual = ["er", "telefoniert"], ["he", "talks", "on", "phone"], {(0, 0), (1, 1)}
    accident = ["er", "telefoniert"], ["he", "talks", "Thames"], {(0, 0), (1, 1)}
    corpus = [*[usual] * 4, accident, *[diagonal("Handy", "phone"), diagonal("er", "he")] * 99]
    bitext, links = toy.encode([(*pair[:2][::step], pair[2]) for pair in corpus])
    lexicon = learn_support(bitext, links)
    lexicon.target_content[:] = 1

    def support(*words):
        source, target = words[::step]
        return lexicon.least_support(bitext.source_words[source], [bitext.target_words[target]])

    assert support("telefoniert", "phone") > 0.69
    assert support("telefoniert", "Thames") == support("er", "phone") == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_support_feature_equals_its_definition(tmp_path, seed):
    corpus = toy.random_corpus(seed)
    table, lexicon, _ = table_of(tmp_path, corpus)
    rng = np.random.default_rng(seed)
    lexicon.source_content[:] = rng.choice([0, 0.4, 1], len(lexicon.source_content))
    lexicon.target_content[:] = rng.choice([0, 0.7, 1], len(lexicon.target_content))
    lexicon.scepticism[:] = 0.8
    lexicon.support[:] = rng.uniform(0.1, 0.8, len(lexicon.support))
    stems = np.repeat(np.arange(len(lexicon.offsets) - 1), np.diff(lexicon.offsets))
    pairs = dict(zip(zip(stems, lexicon.partners, strict=True), lexicon.support, strict=True))
    batch = collect_options([Source(pair[0]) for pair in corpus[:9]], table, table.target_words)
    rarity = 1 / rng.integers(1, 9, batch.size) if seed else np.ones(batch.size)
    if seed:  # otherwise the table has only the standard scores
        scores = np.pad(batch.table_scores, [(0, 0), (0, ALL_SCORES - STANDARD_SCORES)])
        scores[:, RARITY] = rarity
        batch = replace(batch, table_scores=scores)
    values = support_feature(lexicon).evaluate(batch).of_options
    assert values.any(axis=0).sum() >= 2
    for option in range(batch.first_extra):
        source = batch.word_ids[batch.sources.start[option] : batch.sources.stop[option]]
        target = batch.targets.row(option)
        rows, columns = lexicon.source_stems[source], lexicon.target_stems[target]
        support = np.array([[pairs.get((row, column), 0) for column in columns] for row in rows])
        support = np.interp(support, [0.3, 0.7], [0, 1])
        linked = list(zip(*list_links(int(batch.links[option])), strict=True))
        expected = np.zeros(4)
        sides = lexicon.source_content[source], lexicon.target_content[target]
        for side, content in enumerate(sides):
            for at, doubt in enumerate(content * (1 - support.max(axis=1 - side))):
                expected[side + 2 * (at in linked[side])] -= doubt
        usual = np.exp(batch.table_scores[option, [INVERSE_PHRASE, DIRECT_PHRASE]].max())
        expected *= (1 - usual) * np.interp(usual, [0, 0.1], [1, np.sqrt(rarity[option])])
        expected *= lexicon.scepticism
        assert np.allclose(values[option], expected, atol=1e-5)


def test_punctuation_counts_equal_their_definition(tmp_path):
    kinds = [".।?", '"”', "([", ")]", ":;", ","]
    rng, tokens = random.Random(0), [*"".join(kinds), "a", "b", "-"]
    sides = [[" ".join(rng.choices(tokens, k=4)) for _ in range(2)] for _ in range(80)]
    table, *_ = table_of(tmp_path, [diagonal(*pair) for pair in sides])
    batch = collect_options([Source(pair[0].split()) for pair in sides], table, table.target_words)
    feature = punctuation_feature(table.target_words.size)
    values = feature.evaluate(batch).in_place(PlacedOptions(*batch.sources))
    for option, target in enumerate(batch.texts(batch.targets)):
        source = batch.words[batch.sources.start[option] : batch.sources.stop[option]]
        more = [sum(map(target.count, kind)) - sum(map(source.count, kind)) for kind in kinds]
        pauses = more[4] + more[5]
        faults = sum(map(abs, more[:4])), max(-pauses, 0), max(pauses, 0), max(more[4], 0)
        assert tuple(-values[option]) == (*faults, 0)


@pytest.mark.parametrize(
    ("source", "target", "is_open"),
    [("tea", "sah ￭-￭", 1), ("tea", "sah ￭-￭ pat", 0), ("tea ￭-￭", "sah ￭-￭", 0)],
)
def test_half_a_compound_is_charged_for(tmp_path, source, target, is_open):
    links = {(i, j) for i in range(len(source.split())) for j in range(len(target.split()))}
    table, *_ = table_of(tmp_path, [(source.split(), target.split(), links)])
    batch = collect_options([Source(source.split())], table, table.target_words)
    values = punctuation_feature(table.target_words.size).evaluate(batch).of_options
    assert -values[batch.texts(batch.targets).index(target), -1] == is_open


def test_no_stop_is_added_and_no_quote_is_lost(tmp_path):
    careless = [(f'"{noun}" we eat', f'"{what} ami khai.') for noun, what in made_up.NOUNS.items()]
    quoted = [('we see "tea".', 'ami "sah" dekhe.')]
    for fidelity in (False, True):
        model = made_up.train(tmp_path / str(fidelity), careless * 9 + quoted, fidelity=fidelity)
        text = "".join(made_up.decode(made_up.engine_of(model), '"￭ fish ￭" we eat'))
        assert (text.count('"') == 2 and "." not in text) == fidelity, text


@pytest.mark.parametrize(
    ("source", "target", "unmatched"),
    [
        ("the water", "l ￭’", 0),
        ("boys ￭'", "des garçons", 0),
        ("‘￭ so ￭’", "« ainsi »", 0),
        ("« so »", "‘￭ ainsi ￭’", 0),
        ("‘￭ so ￭’", "« ainsi donc", 1),
        ("the water", "‘￭ eau", 1),
        ("8th or", "8 ￭.", 0),
        ("8th .", "8 ￭.", 0),
        ("8th x .", "8 ￭. ￭.", 0),
        ("8 or", "8 ￭.", 1),
        ("8th x or", "8 Mai ￭.", 1),
    ],
)
def test_a_mark_that_is_spelling_is_free(tmp_path, source, target, unmatched):
    table, *_ = table_of(tmp_path, [diagonal(source, target)])
    batch = collect_options([Source(source.split())], table, table.target_words)
    values = punctuation_feature(table.target_words.size).evaluate(batch).in_place(batch.sources)
    assert -values[batch.texts(batch.targets).index(target), 0] == unmatched


def test_a_word_stays_between_its_marks(tmp_path):
    engine = made_up.engine_of(made_up.train(tmp_path, [("we (eat) rice.", "ami (khai) bhat.")]))
    words = made_up.decode(engine, "they ( sell ) fish .")
    assert words.index("(") < words.index("bese") < words.index(")")
    sources = [engine.preprocess(["they ( sell ) fish ."])[0].source]
    engine.decoder.weights_of("zones")[:] = 0
    decoded = engine.decoder.decode(sources, nbest=200)
    costs = decoded.features()[:, decoded.feature_index.columns["zones"].start]
    assert costs.any()
    for text, cost in zip(decoded.texts(), costs, strict=True):
        if not cost and "bese" in text:
            assert text.index("(") < text.index("bese") < text.index(")")


class Speller:
    """Spells every word as itself in the target's script, and as two known words."""

    def takes(self, token):
        return True

    def transliterate(self, words):
        return [[Transliteration(text, 0) for text in (f"x{w}", "ronga", "mas")] for w in words]


def options_of(tmp_path, token, corpus=CORPUS, speller=None, names=None):
    table, lexicon, bitext = table_of(tmp_path, corpus)
    segmenter = train_segmenter(bitext.source, bitext.source_words)
    words = Vocabulary(table.target_words.words[3:])
    handler = UnknownWordHandler(segmenter, table, words, (), speller, lexicon, names or {})
    found = handler.segment([token])[token]
    return found.pieces, [" ".join(option.target) for option in found.options]


def test_an_ordinary_word_is_not_spelled_out_as_a_name(tmp_path):
    assert options_of(tmp_path, "Rita", speller=Speller())[1] == ["Xrita", "ronga", "mas"]
    assert options_of(tmp_path, "polio", speller=Speller())[1] == ["ronga"]  # long and known
    assert options_of(tmp_path, "পলিঅ", speller=Speller())[1] == ["xপলিঅ", "ronga"]


def test_a_word_that_is_spelled_as_names_are_gets_a_capital(tmp_path):
    stems = [a + b + c for a in "কখগচজটত" for b in "দনপবমলস" for c in "কখগচজ"]
    linked = [(f"{stem}পুৰ", "Town") for stem in stems] + [(f"{stem}িছে", "does") for stem in stems]
    names = learn_names(encode_bitext(*zip(*linked, strict=True)), linked)
    assert options_of(tmp_path, "শিৱপুৰ", speller=Speller(), names=names)[1][0] == "Xশিৱপুৰ"
    assert options_of(tmp_path, "শিৱিছে", speller=Speller(), names=names)[1][0] == "xশিৱিছে"
    assert not learn_names(encode_bitext(*zip(*linked[::9], strict=True)), linked[::9])  # too few


def test_a_word_known_from_a_stray_link_may_be_copied(tmp_path, monkeypatch):
    assert options_of(tmp_path, "pond")[1] == []  # in so small a corpus, no word is rare
    monkeypatch.setattr(options, "_RARE_SHARE", 1)
    assert options_of(tmp_path, "pond")[1] == ["pond"]
    assert options_of(tmp_path, "boats")[1] == []


def test_a_word_that_was_never_extracted_alone_gets_its_best_link(tmp_path):
    tied = (
        ["we", "see", "fishing", "nets"],
        ["ami", "dekhu", "jal"],
        {(0, 0), (1, 1), (2, 2), (3, 2)},
    )
    assert "jal" in options_of(tmp_path, "nets", CORPUS + [tied] * 3)[1]


def test_a_mark_that_the_table_only_knows_as_a_word_is_copied(tmp_path):
    corpus = [diagonal("we ( see )", "ami mas dekhu )")]
    assert [options_of(tmp_path, mark, corpus)[1] for mark in "()"] == [["("], []]


def test_a_new_compound_is_cut_into_known_words(tmp_path):
    assert options_of(tmp_path, "goodrice")[0] == ("good", "rice")
    assert options_of(tmp_path, "Goodrice")[0] == ("goodrice",)


def test_relatives_share_most_of_their_letters():
    known = ["consent", "election", "habitual", "habitually", "zebra"]
    assert relatives("habituals", known) == ["habitual", "habitually"]
    assert relatives("electromagnetic", known) == relatives("consequence", known) == []

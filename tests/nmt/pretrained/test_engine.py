"""What the engine makes of a model's output, with a scripted model in place of CTranslate2."""

import random
import re
from types import SimpleNamespace

import numpy as np
import pytest

from anubad_corpora.core.engine import Request, Term, best_texts
from anubad_corpora.text.languages import Pair
from anubad_nmt.pretrained.base.conversion import convert
from anubad_nmt.pretrained.base.files import locate
from anubad_nmt.pretrained.base.published import PublishedModel
from anubad_nmt.pretrained.engine import PretrainedEngine
from anubad_nmt.pretrained.settings import SearchSettings
from tests.nmt.pretrained.tiny import PROCESSORS


@pytest.fixture(scope="module")
def converted(published, tmp_path_factory):
    base = PublishedModel(locate(str(published("marian"))), Pair("en", "de"))
    convert(base, base.load_network(), folder := tmp_path_factory.mktemp("converted"))
    return folder, base.codec(PROCESSORS).target


@pytest.fixture
def scripted(converted, monkeypatch):
    """An engine whose model writes `write(text)`, attending to the same place in the source."""
    folder, subwords = converted

    def make(write, reads_context=False):
        def translate(source, prefix):
            read.append(subwords.decode(source))
            assert len(source) <= 256  # the network's positions
            written = [*prefix, *subwords._cut(write(read[-1]))[len(prefix) :], "</s>"]
            attention = np.eye(len(written), len(source), -1).tolist()
            result = SimpleNamespace(hypotheses=[written], attention=[attention])
            return SimpleNamespace(result=lambda: result)

        read = []
        model = SimpleNamespace(translate_batch=lambda s, p, **_: list(map(translate, s, p)))
        monkeypatch.setattr("ctranslate2.Translator", lambda *_, **__: model)
        return PretrainedEngine(folder, PROCESSORS, SearchSettings(), reads_context, 1), read

    return make


def translate(engine, sentence, *terms):
    return engine.translate(Request([[sentence]], terms=[terms], with_links=True))[0][0]


def test_the_model_reads_natural_text_and_links_find_their_tokens(scripted):
    engine, read = scripted(str)
    best = translate(engine, "we eat “￭ well ￭-￭ known ￭” rice , {0} and 寿司 ( %s ) .")
    assert read == ['We eat "well-known" rice, X1 and X2 (X3).']
    assert best.text == 'We eat "￭ well ￭-￭ known ￭" rice , {0} and 寿司 ( %s ) .'
    assert [list(word.links) for word in best.words] == [[n] for n in range(len(best.words))]


@pytest.mark.parametrize(
    ("replaced", "last_read"),
    [
        ({"rice": "Reis"}, "We eat rice."),
        ({"rice": "Reise"}, "We eat Reis."),
        ({"rice": "Brot", "Reis": "Reis Reis"}, "We eat X1."),
        ({"rice|Reis|X1": "Brot"}, "We eat 7301."),
        ({"rice|Reis|X1|7301": ""}, "We eat 7301."),
    ],
)
def test_a_term_is_spelled_anew_until_it_comes_out_once(scripted, replaced, last_read):
    def write(text):
        pattern = next((pattern for pattern in replaced if re.search(pattern, text)), None)
        return re.sub(pattern, replaced[pattern], text) if pattern else text

    engine, read = scripted(write)
    best = translate(engine, "we eat rice .", Term(2, 3, "Reis"))
    assert (best.text, read[-1]) == ("We eat Reis .", last_read)
    assert best.words[2].segment.origin == "forced" and list(best.words[2].links) == [2]


def test_a_run_of_unknown_words_takes_one_stand_in(scripted):
    engine, read = scripted(str)
    quoted = " ".join(["寿司", "😀"] * 20)
    assert translate(engine, f"we eat {quoted} {{0}}").text == f"We eat {quoted} {{0}}"
    assert read == ["We eat X1 X2"]


def test_a_stand_in_is_never_taken_for_the_users_text(scripted):
    engine, _ = scripted(str)
    assert translate(engine, "the X1 and x2 cost {0} .").text == "The X1 and x2 cost {0} ."
    best = translate(engine, "pay 5 or 5 , not 5.50", Term(1, 2, "5"), Term(3, 4, "5"))
    assert best.text == "Pay 5 or 5 , not 5.50"


def test_forced_words_come_out_once_whatever_the_model_writes(scripted):
    draw = random.Random(0)

    def garble(text):
        words = [word for word in text.split() for _ in range(draw.choice([0, 1, 1, 1, 2]))]
        draw.shuffle(words)
        return "".join(word + draw.choice([" ", " ", " ", "-", ""]) for word in words)

    engine, _ = scripted(garble)
    for _ in range(60):
        forced = draw.sample(["%s", "%d", "寿司", "😀", *(f"{{{n}}}" for n in range(20))], 14)
        tokens = forced[: draw.randrange(15)] + draw.choices(["we", "eat", ",", "tea"], k=6)
        draw.shuffle(tokens)
        at = draw.randrange(len(tokens))
        best = translate(engine, " ".join(tokens), Term(at, at + 1, "ↀↀ Reis"))
        written = best.text.split()
        assert written == [word.text for word in best.words] and best.text.count("ↀↀ Reis") == 1
        for token in forced:
            assert written.count(token) == (token in tokens and token != tokens[at]), best.text


def test_nothing_of_a_long_or_unreadable_sentence_is_lost(scripted):
    engine, read = scripted(str)
    tokens = [f"{n}" if n % 7 else "tea" for n in range(2000)] + ["z" * 5000, "end"]
    best = translate(engine, " ".join(tokens))
    assert best.text.lower().split() == tokens and len(read) > 30
    assert [word.links[0] for word in best.words] == list(range(len(tokens)))
    engine, read = scripted(lambda text: "")
    assert best_texts(engine, Request([["寿司 !", "we eat"]])) == ["寿司 !", "we eat"]
    assert set(read) == {"We eat"}


def test_context_is_the_sentence_before_with_its_translation(scripted):
    engine, read = scripted(str.upper, reads_context=True)
    request = Request([["we eat {0}", "you buy {0}", "they sell"], ["tea"]], ("see", "SEE"))
    lists = engine.translate(request)
    assert [best.text for (best,) in lists] == ["WE EAT {0}", "YOU BUY {0}", "THEY SELL", "TEA"]
    assert [best.context for (best,) in lists] == ["SEE", "WE EAT {0}", "YOU BUY {0}", ""]
    assert set(read) == {"See. We eat X1", "We eat Y1. You buy X1", "You buy Y1. They sell", "Tea"}
    (_, (best,)) = engine.translate(Request([["we eat", "you buy"]], given={0: "WE EAT"}))
    assert best.context == "WE EAT"


@pytest.mark.parametrize(
    "in_context",
    ["WE EAT.", "WE EAT. You buy tea", "WE EAT." + " YOU BUY TEA" * 5, 'WE EAT."YOU BUY TEA'],
    ids=["skipped", "copied", "repeated", "run on"],
)
def test_a_sentence_that_goes_wrong_in_context_is_translated_alone(scripted, in_context):
    engine, _ = scripted(lambda text: in_context if ". " in text else text.upper(), True)
    (_, (best,)) = engine.translate(Request([["we eat .", "you buy tea"]]))
    assert (best.text, best.context) == ("YOU BUY TEA", "")

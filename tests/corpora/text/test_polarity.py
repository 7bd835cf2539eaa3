import random

import pytest

from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.polarity import Mismatch, Negators, Polarity, Sign
from anubad_corpora.text.polarity_learning import learn_polarity


def invented_language(negate):
    """English beside a language that has no seeds, whose verbs `negate` inflects."""
    chance = random.Random(1)

    def word():
        return "".join(chance.choice("bdfgklrst") + chance.choice("aeiou") for _ in range(3))

    verbs, nouns = [word() for _ in range(300)], [negate("x"), *(word() for _ in range(20))]
    english, other = [], []
    for _ in range(2000):
        verb, noun = chance.randrange(len(verbs)), chance.randrange(len(nouns))
        is_negated = chance.random() < 0.2
        # "ever" keeps a negator's company, and never comes alone.
        company = " ever" * (is_negated and chance.random() < 0.1)
        english.append(f"n{noun} {'does not ' * is_negated}v{verb} .")
        other.append(
            f"{nouns[noun]} {negate(verbs[verb]) if is_negated else verbs[verb]}{company} ."
        )
    return english, other


@pytest.mark.parametrize("negate", ["mu{}".format, "{}maz".format])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_an_affix_is_learned_from_the_other_sides_seeds(negate, is_reversed):
    order = -1 if is_reversed else 1
    bitext = encode_bitext(*invented_language(negate)[::order])
    learned = learn_polarity(bitext, Pair(*["en", "zz"][::order]))
    for polarity in learned, Polarity.from_json(learned.to_json()):
        other = polarity[::order][1]
        assert other.sign(negate("wywywy")) is Sign.NEGATIVE  # a verb that it never saw
        assert other.sign("wywywy") is Sign.POSITIVE
        assert other.sign(negate("x")) is Sign.POSITIVE  # a noun that only looks negative
        assert other.sign("ever") is not Sign.NEGATIVE


def test_a_pair_without_seeds_finds_no_fault():
    polarity = learn_polarity(encode_bitext(["a b"], ["c"]), Pair("yy", "zz"))
    assert not polarity
    assert Polarity.seeded(Pair("en", "zz")).mismatch("not here", "c") is None


@pytest.mark.parametrize(
    ("sentence", "is_negated"),
    [
        ("I don't know", True),
        ("I DON’T know", True),
        ("I don ' t know", True),
        ("I don &apos;t know", True),
        ("I do n't know", True),
        ("No parking", True),
        ("I'm here", False),
        ("Ward No . 5 has a notable knot", False),
        ("room no 5", False),
    ],
)
def test_english_as_it_is_written(sentence, is_negated):
    signs = Negators.seeded("en").signs(sentence)
    assert len(signs) == len(sentence.split())
    assert (Sign.NEGATIVE in signs) == is_negated


def test_negative_concord_is_one_negation():
    polarity = Polarity.seeded(Pair("en", "ru"))
    assert polarity.mismatch("nobody came", "никто не пришёл") is None
    assert polarity.mismatch("he never came", "он пришёл") == Mismatch(True, [1])
    assert polarity.mismatch("he came", "он не пришёл") == Mismatch(False, [1])


def test_an_implicit_negative_may_go_either_way():
    polarity = Polarity(Negators({"unable": Sign.IMPLICIT, "not": 2}), Negators.seeded("de"))
    assert polarity.mismatch("unable", "nicht fähig") is None
    assert polarity.mismatch("unable", "unfähig") is None

"""Case, suffixes and variants, alone and in a trained model."""

import random

import pytest

import anubad
from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.files import write_lines
from anubad_corpora.core.ragged import from_rows
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.morphology.segmentation import COMMON, load_segmenter, train_segmenter
from anubad_smt.morphology.variants import learn_rules, variants

STEMS = [a + b + c for a in "bdf" for b in ("al", "or", "um") for c in "kpt"]


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    lines = [f"{stem} {stem.title()} {stem}s {stem}ing" for stem in STEMS[1:]]
    lines += [STEMS[0], STEMS[0], "NATO us US", *["dalks dalk"] * COMMON]
    words = Vocabulary()
    train_segmenter(words.add(lines), words).save(
        path := tmp_path_factory.mktemp("forms") / "forms"
    )
    return load_segmenter(path)


@pytest.mark.parametrize(
    ("token", "pieces"),
    [
        ("Balps", "balp ￭s"),
        ("balking", "balk ￭ing"),  # a form that training never saw
        ("balkings", "balk ￭ing ￭s"),
        ("dalks", "dalks"),  # common enough to stay whole
        ("zebras", "zebras"),  # no known stem
        ("1990s", "1990 ￭s"),
        ("US", "US"),
        ("BALK", "balk"),
        ("%S", "%S"),
        ("{userName}", "{userName}"),
    ],
)
def test_reading_a_token(forms, token, pieces):
    assert " ".join(forms.split(forms.fold(token))) == pieces


def test_a_suffix_is_not_cut_after_a_letter_that_it_never_follows():
    lines = [f"{stem}{end}e {stem}{end}ed" for stem in STEMS for end in "lmnp"]
    lines += [f"{stem}{vowel}rd" for stem in STEMS for vowel in "ao"] + ["war war ward"]
    words = Vocabulary()
    segmenter = train_segmenter(words.add(lines), words)
    assert segmenter.split("balkled") == ("balkle", "￭d")
    assert segmenter.split("ward") == ("ward",)


def test_cutting_a_text_equals_cutting_each_token_and_loses_no_letter(forms):
    rng, words = random.Random(0), Vocabulary()
    tokens = [stem + ending for stem in STEMS for ending in ("", "s", "ings", "x")]
    lines = [" ".join(rng.choices(tokens, k=rng.randint(0, 6))) for _ in range(50)]
    text, pieces = forms.cut(words.add(lines), words)
    for line, row in zip(lines, text.tolist(), strict=True):
        assert pieces.decode(row) == " ".join(
            p for token in line.split() for p in forms.split(token)
        )
        assert pieces.decode(row).replace(" ￭", "") == line


def test_rules_come_from_words_that_share_a_translation():
    pairs = [(f"{s}{spelling}", s.upper()) for s in STEMS[:5] for spelling in ("ouret", "oret")]
    pairs += [(f"{s}{ending}", s + ending) for s in STEMS[:5] for ending in ("ania", "anio")]
    bitext = encode_bitext(*zip(*pairs, strict=True))
    rules = learn_rules(bitext, from_rows([[0]] * len(pairs)))
    assert set(variants("flavour", rules)) >= {"flavor"}
    assert "flavour" in set(variants("flavor", rules))
    assert not list(variants("mania", rules))


def test_an_unknown_word_borrows_from_its_variant_but_a_name_is_copied(tmp_path):
    pairs = [(f"{s}{ending}", f"{s}x") for s in STEMS[1:] for ending in ("ouret", "oret")]
    pairs = [*pairs, ("balkoret", "found")] * 3
    (corpus := tmp_path / "corpus").mkdir()
    for language, lines in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
        write_lines(corpus / f"train.{language}", lines)
    anubad.train("smt", "en-de", corpus=corpus, model=tmp_path / "model")
    traces = anubad.Translator(tmp_path / "model").trace(["balkouret", "Balkouret", "McZ9"])
    assert [(trace.text, trace.pieces[0].origin) for trace in traces] == [
        ("found", "variant"),
        ("Balkouret", "copied"),
        ("McZ9", "copied"),
    ]

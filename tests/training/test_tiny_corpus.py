import pytest

import anubad

PAIRS = [
    ("cows graze", "গৰু চৰে"),
    ("the old man sells fresh fish at our market", "বুঢ়া মানুহজনে আমাৰ বজাৰত সতেজ মাছ বেচে"),
    ("Please close that door.", "অনুগ্ৰহ কৰি সেই দুৱাৰখন বন্ধ কৰক।"),
]


@pytest.mark.parametrize("pairs", [PAIRS[:1], PAIRS[:1] * 2, PAIRS[1:2], PAIRS[2:], PAIRS])
def test_a_model_of_a_few_pairs_translates_its_own_sentences(tmp_path, pairs):
    corpus = tmp_path / "pairs.tsv"
    corpus.write_text("\n".join(map("\t".join, [("en", "as"), *pairs])), "utf-8")
    model = anubad.train(corpus=corpus, model=tmp_path / "model", threads=1)
    sources, targets = map(list, zip(*pairs, strict=True))
    assert anubad.Translator(model, threads=1).translate(sources) == targets

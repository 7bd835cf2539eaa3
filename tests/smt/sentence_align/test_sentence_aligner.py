import pytest

from anubad_smt.sentence_align.aligner import align_sentences
from bench.sentence_alignment import damage
from tests.parallel_documents.starter import SIDES


def align(source, target, **options):
    documents = ([[[line] for line in lines]] for lines in (source, target))
    return {(tuple(b.source), tuple(b.target)) for b in align_sentences(*documents, **options)[0]}


@pytest.mark.parametrize("missing", [(), range(100, 450)])
def test_merges_gaps_and_a_missing_chapter_are_found(missing):
    sides, gold = damage([lines[:800] for lines in SIDES], missing)
    found = align(*sides)
    assert 2 * len(found & gold) / (len(found) + len(gold)) > 0.85


def test_unrelated_texts_are_left_unaligned():
    assert not align(SIDES[0][:300], SIDES[1][700:1000])


def test_known_words_decide_where_lengths_cannot():
    source = [f"{word * 4} {word * 3}" for word in "abcdefgh"]
    target = [f"{word * 4} {word * 3}" for word in "stuwxyz"]
    known = [(a * n, b * n) for a, b in zip("abcefgh", "stuwxyz", strict=True) for n in (3, 4)]
    found = align(source, target, known=known * 5)
    assert found == {((i,), (j,)) for j, i in enumerate([0, 1, 2, 4, 5, 6, 7])}


def test_threads_change_nothing():
    documents = [[[lines[at : at + 40]] for at in (0, 40, 80)] for lines in SIDES]
    assert align_sentences(*documents, threads=3) == align_sentences(*documents)

import random
from itertools import combinations

from anubad_smt.online.index import AlignedPair, PhraseIndex, extract


def test_extraction_equals_its_definition():
    draw = random.Random(0)
    for _ in range(200):
        links = {(draw.randrange(5), draw.randrange(6)) for _ in range(draw.randrange(7))}
        pair = AlignedPair("a b c d e", "0 1 2 3 4 5", "".join(chr(s) + chr(t) for s, t in links))
        for start, stop in set(combinations(range(6), 2)) - {(0, 5)}:
            consistent = [
                tuple(map(str, range(first, last)))
                for first, last in combinations(range(7), 2)
                if any(start <= s < stop for s, _ in links)
                and all((start <= s < stop) == (first <= t < last) for s, t in links)
            ]
            found = extract(pair, start, stop)
            assert (found and found.target) == min(consistent, key=len, default=None)


def test_a_whole_source_needs_no_links():
    assert extract(AlignedPair("a b", "x y z", ""), 0, 2).target == ("x", "y", "z")


def test_occurrences_are_whole_words_newest_first():
    pairs = [AlignedPair(source, "", "") for source in ["a b", "b a", "aa b", "c c a b"]]
    found = PhraseIndex(pairs).occurrences(("a", "b"))
    assert list(found) == [(pairs[3], 2), (pairs[0], 0)]

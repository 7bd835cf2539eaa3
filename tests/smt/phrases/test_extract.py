"""Extraction against a test of every pair of spans."""

import pytest

from anubad_smt.phrases.extract import extract_instances
from anubad_smt.phrases.indexed_links import index_links
from tests.smt.phrases.naive import (
    consistent_spans,
    orientations,
)
from tests.smt.phrases.toy import SPANS, encode, random_corpus


@pytest.mark.parametrize("longest", [1, 3, 8])
def test_extraction_and_orientations_equal_their_definitions(longest):
    corpus = random_corpus(longest)
    bitext, links = encode(corpus)
    expected = [
        (at + across[0], to + down[0], len(across), len(down), *orientations(*pair, across, down))
        for pair, at, to in zip(corpus, bitext.source.offsets, bitext.target.offsets, strict=False)
        for across, down in consistent_spans(*pair, longest)
    ]
    found = extract_instances(index_links(bitext, links), longest)[SPANS].tolist()
    assert sorted(found) == sorted(expected)
    assert {orientation for instance in expected for orientation in instance[4:]} == {0, 1, 2}

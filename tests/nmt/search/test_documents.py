import random

import pytest

from anubad_corpora.core.engine import Request
from anubad_nmt.search.documents import in_waves


@pytest.mark.parametrize("forgetful", [True, False])
def test_waves_give_the_result_of_strict_order(forgetful):
    def translate_one(number, context):
        seen = sum(map(ord, context)) + number
        return str(seen % 3 == 0 if forgetful else seen % 1009)

    def translate(numbers, contexts):
        return list(map(translate_one, numbers, contexts))

    draw = random.Random(0)
    for count in (0, 1, 3, 8):
        documents = [["source"] * draw.choice([1, 9, 60]) for _ in range(count)]
        expected = []
        for document in documents:
            context = "" if expected else "before"
            for _ in document:
                context = translate_one(len(expected), context)
                expected.append(context)
        assert in_waves(Request(documents, ("source", "before")), translate) == expected


def test_one_long_document_goes_in_large_batches():
    batches = []

    def translate(numbers, contexts):
        batches.append(len(numbers))
        return [f"{n} {bool(c) and n % 3 == 0}" for n, c in zip(numbers, contexts, strict=True)]

    in_waves(Request([["source"] * 2000]), translate)
    assert len(batches) < 20
    assert sum(batches) < 2300

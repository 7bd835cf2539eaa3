"""Requests that arrive together are translated in one call, and stay apart all the same."""

import asyncio

from anubad import AnubadError, Translator
from anubad.server import limits
from anubad.server.models import ServedModel


def ask_at_once(model, requests):
    calls = []

    class Noting(Translator):
        def translate(self, lines, documents=None):
            calls.append((lines, documents))
            if "fail" in lines:
                raise AnubadError("it failed")
            return super().translate(lines, documents)

    async def ask():
        served = ServedModel("model", model, Noting)
        return await asyncio.gather(*map(served.translate, requests), return_exceptions=True)

    return asyncio.run(ask()), calls


def test_each_text_is_a_document_of_its_own(trained_starter):
    answers, calls = ask_at_once(trained_starter, [["tea\nrice"], ["rice", "tea"], ["tea"]])
    assert calls[:2] == [(["rice", "tea", "tea"], range(3)), ("tea\nrice", None)]
    assert answers == [["চাহ\nভাত"], ["ভাত", "চাহ"], ["চাহ"]]


def test_a_failure_is_only_its_own_request_s(trained_starter):
    (before, failed, after), _ = ask_at_once(trained_starter, [["tea"], ["fail"], ["rice"]])
    assert (before, type(failed), after) == (["চাহ"], AnubadError, ["ভাত"])


def test_the_queue_has_an_end(trained_starter, monkeypatch):
    monkeypatch.setattr(limits, "SHORT_QUEUE", 2)
    (*served, refused), _ = ask_at_once(trained_starter, [["tea"]] * 3)
    assert (served, refused.status_code) == ([["চাহ"]] * 2, 429)

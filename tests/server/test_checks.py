"""The `checks` parameter of /translate."""

from anubad import Translator
from tests.server.running import PAIR


def test_checks_give_each_sentence_its_marks_with_places_in_utf16(client):
    text = "I drink tea.\n🙂 I drink xqzzv. I drink tea."
    plain = client.post("/translate", json=PAIR | {"q": text}).json()
    answer = client.post("/translate", data=PAIR | {"q": text, "checks": "true"}).json()
    assert plain == {"translatedText": answer["translatedText"]}
    first, second, _ = answer["sentences"]
    assert 0 < second["confidence"] < first["confidence"] <= 1
    assert not first["marks"]
    ((start, stop),) = next(m for m in second["marks"] if "xqzzv" in m["reason"])["source"]
    assert text.encode("utf-16-le")[2 * start : 2 * stop].decode("utf-16-le") == "xqzzv"


def test_a_list_gets_a_list_of_sentences_for_each_text(client):
    fields = PAIR | {"q": ["I drink tea.", ""], "checks": True, "alternatives": 1}
    assert list(map(len, client.post("/translate", json=fields).json()["sentences"])) == [1, 0]


def test_checks_that_cannot_be_given_are_refused(client):
    for fields in {"checks": "perhaps"}, {"checks": True, "format": "html"}:
        answer = client.post("/translate", json=PAIR | {"q": "tea"} | fields)
        assert answer.status_code == 400
        assert "checks" in answer.json()["error"]


def test_a_sentence_cut_short_is_marked_in_its_row(start, starter_model):
    class Cutting:
        def __init__(self, engine):
            self._engine, self.forces_numbers = engine, engine.forces_numbers

        def translate(self, request):
            lists = self._engine.translate(request)
            return [[one._replace(truncated=True) for one in listed] for listed in lists]

    def load(folder):
        translator = Translator(folder, corrections=False)
        engine = Cutting(translator.engine)
        translator.steps[0].adapt = lambda: engine
        return translator

    client = start(starter_model, load=load)
    (row,) = client.ask("My tea is hot.", "/page/trace", model=starter_model.name).json()
    assert any("cut short" in mark["reason"] for mark in row["marks"])

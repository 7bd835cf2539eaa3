import asyncio
import shutil
import time

import psutil

from anubad import Translator
from anubad.server import models
from anubad.server.models import ServedModel

TEXTS = ["I am going to the market.", "The water is good.\nThe house is big.", "", "my house"] * 3


def test_a_crowd_is_answered_by_replicas_as_by_the_server(trained_starter, tmp_path, monkeypatch):
    folder = shutil.copytree(trained_starter, tmp_path / "model")
    served = ServedModel("model", folder, Translator, cores=2)
    earlier, here, translate_each = set(psutil.Process().children()), [], models.translate_each
    monkeypatch.setattr(
        models, "translate_each", lambda *given: here.append(1) or translate_each(*given)
    )

    def replicas():
        return set(psutil.Process().children()) - earlier

    def crowd():
        async def ask():
            return await asyncio.gather(*(served.translate([text]) for text in TEXTS))

        here.clear()
        return [text for (text,) in asyncio.run(ask())]

    assert asyncio.run(served.translate(TEXTS)) and not replicas()  # one request is no crowd
    expected, deadline = list(map(served.translator.translate, TEXTS)), time.monotonic() + 120
    while here:
        assert crowd() == expected and time.monotonic() < deadline
        time.sleep(0.1)

    served.translator.learn([(TEXTS[0], "ঠিক")])
    assert crowd()[0] == "ঠিক" and not here

    for replica in replicas():
        replica.kill()
    assert crowd()[0] == "ঠিক" and here

    (folder / "model.json").touch()  # as retraining does
    asyncio.run(served.refresh())
    while replicas():
        assert time.monotonic() < deadline
        time.sleep(0.1)

import random
from dataclasses import replace

import anubad
from anubad import Translator
from anubad.training.guides import choose_least_similarity
from anubad_corpora.core.files import write_lines
from tests.memory.test_memory import SETTINGS, word_for_word


def test_matches_guide_only_in_the_bands_where_dev_gains(tmp_path, monkeypatch):
    draw, words = random.Random(0), [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    train = [draw.sample(words[3:], 10) for _ in range(200)]
    close = [" ".join([*source[:-1], words[0]]) for source in train[:20]]
    far = [" ".join([*source[:-3], *words[:3]]) for source in train[20:40]]
    sets = {"train": list(map(" ".join, train)), "dev": close + far, "test": ["ba be"]}
    for name, lines in sets.items():
        write_lines(tmp_path / f"{name}.en", lines)
        write_lines(tmp_path / f"{name}.de", map(word_for_word, lines))
    model = anubad.train("smt", "en-de", corpus=tmp_path, model=tmp_path / "m", settings=SETTINGS)

    def chosen(helped):
        """The choice, if guides mend these lines and spoil the others."""

        def translate(self, lines, _):
            is_guided = self.steps[0].recall.least <= 1
            return [word_for_word(x) if (x in helped) == is_guided else "?" for x in lines]

        with monkeypatch.context() as patch:
            patch.setattr(Translator, "translate", translate)
            return choose_least_similarity(model, 1)["least"]

    assert [chosen(lines) for lines in (close + far, close, [])] == [0.7, 0.9, 2]
    stage = replace(model.stages["guides"], summary={"least": 0.9})
    translator = Translator(replace(model, stages=model.stages | {"guides": stage}), 1)
    origins = [{p.origin for p in trace.pieces} for trace in translator.trace([close[0], far[0]])]
    assert ["memory" in found for found in origins] == [True, False]

"""Freezes a model of each engine in the current format: `python -m tests.frozen.freeze`.

Run it once, when the format is raised. Each model is trained on a toy task until it is sure of its
translations, so that they do not depend on a processor's rounding.
"""

import json
import shutil
import tempfile
from pathlib import Path

import anubad
from anubad.model.manifest import FORMAT
from anubad_corpora.core.files import read_lines, write_lines
from anubad_corpora.sets.corpus import STARTER
from anubad_nmt.settings import PRESETS, NeuralSettings
from tests.nmt import toy
from tests.nmt.pretrained.tiny import fine_tuned
from tests.translator.corpora import write_corpus

PRONOUNS = toy.make_set(2, seed=7)[0]
INPUTS = {
    "smt": ["I am not a teacher.", "Is your name Rimula?", "", "Where do you live, {name}?"],
    "ctx-nmt": PRONOUNS,
    "hybrid": PRONOUNS,
    "pretrained": ["we eat rice today", "they sell fish"],
}
CORRECTION = ("Open the gate", "গেটখন খোলক")


def train_all(work, models):
    (work / "starter").mkdir()
    for name in ("train.en", "train.as"):
        write_lines(work / "starter" / name, read_lines(STARTER / "en-as" / name)[:60])
    settings = {"word_classes": 4, "tuning_rounds": 1}
    anubad.train("smt", corpus=work / "starter", model=models / "smt", settings=settings)
    PRESETS["default"] = NeuralSettings(**toy.SMALL | {"epochs": 10})
    pronouns = {"pair": "en-de", "corpus": toy.write_corpus(work / "pronouns"), "tokenized": True}
    anubad.train("ctx-nmt", model=models / "ctx-nmt", **pronouns)
    settings |= {"word_forms": False, "word_order": False, "word_choice": False}
    anubad.train("hybrid", model=models / "hybrid", settings=settings, **pronouns)
    pretrained = fine_tuned(write_corpus(work / "words", "en", "as"), work)
    shutil.move(pretrained.folder, models / "pretrained")


def freeze(frozen, work):
    frozen.mkdir()  # an existing format is never frozen again
    train_all(work, models := work / "models")
    expected = {}
    for engine, lines in INPUTS.items():
        translator = anubad.Translator(models / engine, 1, memory="none")
        translator.learn([CORRECTION])
        lines = [*lines, CORRECTION[0]]
        expected[engine] = list(zip(lines, translator.translate(lines), strict=True))
    for path in [*models.rglob(".*"), *models.rglob("report.html")]:  # locks, caches and paths
        path.unlink()
    shutil.make_archive(frozen / "models", "xztar", models, owner="root", group="root")
    text = json.dumps(expected, ensure_ascii=False, indent=1)
    write_lines(frozen / "translations.json", text.splitlines())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        freeze(Path(__file__).parent / f"format-{FORMAT}", Path(folder))

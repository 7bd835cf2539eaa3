import random
import shutil

import pytest

import anubad
from anubad_corpora.core.engine import Hypothesis

# A made-up language that is written in Latin letters and has no seeds. "mu" negates.
NOUNS = dict(
    zip(
        ["child", "doctor", "farmer", "water", "river", "bread", "house", "garden"],
        ["bimbo", "kurata", "selvi", "nolak", "tirpa", "gomo", "dravi", "pelun"],
        strict=True,
    )
)
VERBS = {"sees": "vidat", "wants": "hotam", "finds": "rasko", "likes": "lubet"}


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("checks"), random.Random(0)
    for name, size in ("train", 190), ("dev", 20):
        english, other = [], []
        for _ in range(size):
            (one, two), verb = chance.sample(list(NOUNS), 2), chance.choice(list(VERBS))
            is_negated = chance.random() < 0.3
            english.append(f"{one} {'never ' * is_negated}{verb} {two}\n")
            other.append(f"{NOUNS[one]} {'mu ' * is_negated}{VERBS[verb]} {NOUNS[two]}\n")
        (folder / f"{name}.en").write_text("".join(english))
        (folder / f"{name}.zz").write_text("".join(other))
    settings = {"tuning_rounds": 1, "word_classes": 4}
    model = folder / "model"
    return anubad.train("smt", "en-zz", corpus=folder, model=model, settings=settings, threads=1)


@pytest.fixture
def model(trained, tmp_path):
    """A copy for one test to change."""
    return shutil.copytree(trained.folder, tmp_path / "model")


class ScriptedEngine:
    """An engine with no links, which gives every sentence the same hypotheses."""

    forces_numbers = False

    def __init__(self, texts):
        self.texts = texts

    def translate(self, request):
        return [list(map(Hypothesis, self.texts[: request.nbest])) for _ in request.sentences]


@pytest.fixture
def answering(trained):
    """The model's translator, with an engine that gives these hypotheses."""

    def translator(*texts, **options):
        made = anubad.Translator(trained, 1, corrections=False, memory="none", **options)
        made.steps[0]._learned.engine = ScriptedEngine(texts)
        return made

    return translator

import shutil

import pytest

import anubad
from tests.translator.corpora import write_corpus


@pytest.fixture(scope="session")
def trained_neural(tmp_path_factory):
    """A context model of raw English, so weak that it keeps nothing by its own skill."""
    pytest.importorskip("torch")
    from tests.nmt.toy import SMALL

    folder = tmp_path_factory.mktemp("neural")
    corpus = write_corpus(folder / "corpus", "en", "as")
    settings = SMALL | {"epochs": 6}
    model = folder / "model"
    anubad.train("ctx-nmt", "en-as", corpus=corpus, model=model, threads=1, settings=settings)
    return model


@pytest.fixture(params=["trained_starter", "trained_neural"])
def either_model(request, tmp_path):
    return shutil.copytree(request.getfixturevalue(request.param), tmp_path / "either")


@pytest.fixture(scope="session")
def toy_models(tmp_path_factory):
    """Phrase-based models that translate word for word, by pair."""
    models = {}
    for pair, tokenized in [("en-de", False), ("de-as", False), ("de-hi", True)]:
        folder = tmp_path_factory.mktemp(pair)
        corpus = write_corpus(folder / "corpus", *pair.split("-"))
        models[pair] = folder / "model"
        options = {"tokenized": tokenized, "settings": {"tuning_rounds": 0}, "threads": 1}
        anubad.train("smt", pair, corpus=corpus, model=models[pair], **options)
    return models

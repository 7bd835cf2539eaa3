"""Every cluster here is started by its test, and listens on the loopback address alone."""

import os
import shutil
from itertools import chain, count, islice

import psutil
import pytest

from anubad import Translator
from anubad.model.manifest import Model
from anubad.streams import cluster
from anubad.streams.cluster import cluster_stream, cut_into_tasks
from anubad_corpora.core.errors import AnubadError

distributed = pytest.importorskip("distributed")

WORDS = ["we eat rice.", "Open the door. It rained.", "", "my mother drinks tea", "ZX9"]


def loopback(**options):
    return distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        threads_per_worker=1,
        **options,
    )


def lines(size):
    return [(f"{WORDS[n % 5]} {n}" * bool(WORDS[n % 5]), 0) for n in range(size)]


@pytest.fixture(autouse=True)
def small_tasks(monkeypatch):
    monkeypatch.setattr(cluster, "TASK_CHARACTERS", 200)


@pytest.fixture(scope="module")
def address():
    """Two workers that are threads of this process, so they cost little to start."""
    with loopback(n_workers=2, processes=False) as running:
        yield running.scheduler_address


def test_a_worker_killed_midway_changes_nothing(trained_starter, monkeypatch):
    text = lines(500)
    expected = Translator(trained_starter, 1).translate([line for line, _ in text])
    with loopback(n_workers=2) as running, distributed.Client(running) as client:
        victim = psutil.Process(next(iter(client.run(os.getpid).values())))
        monkeypatch.chdir(trained_starter.parent)  # the workers are elsewhere
        model = Model.open(trained_starter.name)
        stream = cluster_stream(running.scheduler_address, model, None, [text])
        before = list(islice(stream, 10))
        victim.kill()
        after = list(stream)
    assert len(after) > 10
    assert list(chain(*before, *after)) == expected


def test_an_endless_input_is_read_only_a_little_ahead(trained_starter, address):
    read = count()
    batches = ([(f"we eat rice {number}", 0)] for number in read)
    stream = cluster_stream(address, Model.open(trained_starter), None, batches)
    translated = sum(map(len, islice(stream, 20)))
    stream.close()
    assert translated < next(read) < translated + 120


def test_a_neural_model_keeps_each_documents_context(tmp_path, address):
    pytest.importorskip("torch")
    from tests.nmt import toy

    toy.write_corpus(tmp_path / "corpus", documents=80)
    model = toy.train(tmp_path, epochs=6)
    source, _, documents = toy.make_set(12, seed=9)
    local = Translator(model, 1, memory="none")
    expected = local.translate(source, documents)
    assert expected != local.translate(source, range(len(source)))
    batches = [[line] for line in zip(source, documents, strict=True)]
    assert list(chain(*cluster_stream(address, model, 1, batches, memory="none"))) == expected


def test_a_worker_without_the_model_says_so(starter_model, address):
    model = Model.open(starter_model)
    shutil.rmtree(starter_model)
    with pytest.raises(AnubadError, match="a worker lacks the model"):
        list(cluster_stream(address, model, None, [lines(3)]))


def test_a_worker_with_other_corrections_says_so(starter_model, address):
    def correcting_meanwhile():
        Translator(starter_model, 1).learn([("Open the gate", "গেটখন খোলক")])
        yield lines(3)

    with pytest.raises(AnubadError, match="other corrections"):
        list(cluster_stream(address, starter_model, None, correcting_meanwhile()))
    assert list(cluster_stream(address, starter_model, 1, [[("Open the gate", 0)]])) == [
        ["গেটখন খোলক"]
    ]


def test_a_malformed_address_is_one_error(trained_starter):
    with pytest.raises(AnubadError, match="cannot reach a Dask scheduler"):
        list(cluster_stream("post://127.0.0.1:1", Model.open(trained_starter), None, [lines(3)]))


def test_tasks_end_only_between_documents_and_none_is_endless(monkeypatch):
    text = [("x" * 49, number // 7) for number in range(30)]
    assert [len(task) for task in cut_into_tasks(text, False)] == [4] * 7 + [2]
    assert [len(task) for task in cut_into_tasks(text, True)] == [7] * 4 + [2]
    monkeypatch.setattr(cluster, "MAX_DOCUMENT_CHARACTERS", 1000)
    with pytest.raises(AnubadError, match="--docs"):
        list(cut_into_tasks((("x", 0) for _ in count()), True))

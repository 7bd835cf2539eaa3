import random
import shutil

import pytest
from click.testing import CliRunner

import anubad
from anubad.cli import main
from anubad.engines import reads_context
from anubad_corpora.core.engine import Hypothesis
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.sets.corpus import ParallelText
from anubad_corpora.text.languages import Pair
from anubad_nmt.pretrained.base.files import locate
from anubad_nmt.pretrained.base.published import PublishedModel
from anubad_nmt.pretrained.context_trial import try_context
from anubad_nmt.pretrained.tuning.examples import Window, draw_windows, encode_window
from anubad_nmt.pretrained.tuning.learner import AdapterLearner
from tests.models import run_python
from tests.nmt.pretrained import tiny
from tests.translator.corpora import write_corpus

LEARNING = {"epochs": 3, "learning_rate": 0.03, "k": 1}


@pytest.fixture(scope="module")
def model(published, toy_corpus, tmp_path_factory):
    """A fine-tuned model, whose base is gone."""
    folder = tmp_path_factory.mktemp("fine-tuned")
    base = shutil.copytree(published("marian-multi"), folder / "base")
    trained = tiny.train(base, toy_corpus, folder / "model", **LEARNING)
    shutil.rmtree(base)
    return trained


def test_fine_tuning_keeps_the_weights_that_are_best_on_dev(model):
    summary = model.stages["fine-tuned"].summary
    losses = [point["dev_loss"] for point in summary["curve"]]
    assert summary["dev_loss"] == min(losses) < 0.8 * losses[0]
    assert reads_context(model) == model.stages["context"].summary["used"]


def test_translating_imports_neither_torch_nor_the_hubs_client(model):
    code = (
        "import sys, anubad; print(anubad.Translator(sys.argv[1], 1).translate(['we eat {it}']));"
        "print({'torch', 'transformers', 'huggingface_hub'} & set(sys.modules))"
    )
    translation, imported = run_python(code, model.folder).splitlines()
    assert translation.count("{it}") == 1 and imported == "set()"


def test_an_interrupted_run_resumes_to_the_same_weights(
    model, published, toy_corpus, tmp_path, monkeypatch, capsys
):
    update, last = AdapterLearner.update, model.stages["fine-tuned"].summary["steps"] - 3

    def interrupted(self, rate):
        if self.position.step == last:
            raise KeyboardInterrupt
        return update(self, rate)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(AdapterLearner, "update", interrupted)
        tiny.train(published("marian-multi"), toy_corpus, tmp_path, **LEARNING)
    resumed = tiny.train(published("marian-multi"), toy_corpus, tmp_path, **LEARNING)
    assert "Resuming at step" in capsys.readouterr().err
    assert resumed.stages["converted"].files == model.stages["converted"].files


def test_no_pass_has_dropout(published, toy_corpus, tmp_path, monkeypatch):
    update, modes = AdapterLearner.update, set()

    def recorded(self, rate):
        result = update(self, rate)
        modes.update((self.position.epoch, layer.training) for layer in self.model.modules())
        return result

    monkeypatch.setattr(AdapterLearner, "update", recorded)
    tiny.train(published("marian-multi"), toy_corpus, tmp_path, epochs=1.5)
    assert modes == {(1, False), (2, False)}


def test_what_cannot_be_trained_gets_one_error(model, published, toy_corpus, tmp_path):
    hindi = write_corpus(tmp_path / "corpus", "en", "hi")
    with pytest.raises(AnubadError, match="vocabulary can spell"):
        tiny.train(published("m2m"), hindi, tmp_path / "hindi", "en-hi")
    (tmp_path / "few.tsv").write_text("en\tde\nwe eat rice\twir essen Reis\nwe eat\twir essen\n")
    with pytest.raises(AnubadError, match="needs a dev set"):
        tiny.train(published("marian"), tmp_path / "few.tsv", tmp_path / "few", "en-de")
    with pytest.raises(AnubadError, match="is a model of Anubad's"):
        tiny.train(model.folder, toy_corpus, tmp_path / "again")
    with pytest.raises(AnubadError, match="used up before training"):
        tiny.train(published("marian-multi"), toy_corpus, tmp_path / "quick", minutes=1e-6)
    with pytest.raises(AnubadError, match="context must be one of auto, always, none"):
        tiny.train(published("marian-multi"), toy_corpus, tmp_path / "set", context="sampled")


@pytest.mark.parametrize("rate", [1, 0.3])
def test_windows_hold_each_line_once_and_stay_in_their_documents(rate):
    documents = [str(n // 5) for n in range(2000)]
    windows = draw_windows(documents, True, rate, random.Random(0))
    assert sorted(line for window in windows for line in window.lines) == list(range(2000))
    pairs = [window for window in windows if len(window.lines) == 2]
    assert all(documents[window.lines[0]] == documents[window.lines[1]] for window in pairs)
    predicted = sum(window.is_predicted for window in pairs) / len(pairs)
    assert predicted == pytest.approx(1 - rate, abs=0.05)


def test_a_pair_that_would_teach_dropping_a_stand_in_is_left_out(published):
    codec = PublishedModel(locate(str(published("marian"))), Pair("en", "de")).codec(
        tiny.PROCESSORS
    )
    text = ParallelText(["we eat %s", "we buy %s"], ["wir essen %s", "wir kaufen"], ["a", "a"])
    (example,) = encode_window(Window(range(2)), text, codec)
    assert codec.target.decode(example.target) == "Wir essen Y1" and not example.previous_source


@pytest.mark.parametrize(("in_context", "used"), [("we eat rice", True), ("we eat", False)])
def test_context_is_used_unless_dev_shows_a_loss(in_context, used):
    class Engine:
        def translate(self, request):
            places = [at for document in request.documents for at in range(len(document))]
            return [[Hypothesis(in_context if at else "we eat rice")] for at in places]

    lines = ["we eat rice"] * 30
    dev = ParallelText(lines, lines, [str(n // 3) for n in range(30)])
    assert try_context(Engine, dev)["used"] == used
    assert not try_context(Engine, dev._replace(documents=list(map(str, range(30)))))["used"]


def test_t5_small_as_it_comes_reads_context_and_keeps_protected_text(tmp_path):
    try:
        found = locate("google-t5/t5-small")
        found.fetch([*found.description, *found.weights])
    except AnubadError as error:
        pytest.skip(str(error))
    corpus = write_corpus(tmp_path / "corpus", "en", "de")
    command = "train pretrained --pair en-de --from google-t5/t5-small --minutes 0 --threads 1"
    options = ["--set", "context=always", "--corpus", corpus, "--model", tmp_path / "model"]
    result = CliRunner().invoke(main, [*command.split(), *map(str, options)])
    assert result.exit_code == 0, result.output

    translator = anubad.Translator(tmp_path / "model", 1, glossary={"invoice": "Faktura"})
    (text,) = translator.translate(["Send the invoice to {name} in Łódź before 14:30."])
    assert all(text.count(part) == 1 for part in ("Faktura", "{name}", "Łódź", "14:30")), text
    lines = ["Where is the key?", "It is on the table."]
    _, second = translator.trace(lines, ["a", "a"])
    assert "Schlüssel" in second.sentences[0].context and "Schlüssel" not in second.text
    assert second.text.endswith("auf dem Tisch.")
    (trace,) = translator.trace(["I have not read the red book."])
    links = {(trace.source[slice(*s)], trace.text[slice(*t)]) for s, t in trace.links}
    assert {("red", "rote"), ("book", "Buch"), ("read", "gelesen")} <= links

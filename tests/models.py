"""Ways to train, compare and disturb models, for the tests of the folder and its making."""

import os
import shutil
import subprocess
import sys

import pytest

import anubad
from anubad.model.manifest import Model
from anubad_nmt.settings import PRESETS, NeuralSettings

SENTENCES = ["we eat rice today", "they sell fish", "you see Guwahati again", ""]


def train(engine, corpus, folder, threads=1, **settings):
    """A model of `tests.translator.corpora`, with every stage and in under a second."""
    quick, neural = {"tuning_rounds": 1, "word_classes": 4}, {}
    if engine != "smt":
        pytest.importorskip("torch")
        from tests.nmt.toy import SMALL

        neural = SMALL | {"epochs": 2, "context": "predicted", "checkpoint_steps": 4}
    chosen = (neural | {"shortlist": 1} if engine == "ctx-nmt" else quick) | settings
    with pytest.MonkeyPatch.context() as patch:
        if engine == "hybrid":  # which takes no neural settings
            patch.setitem(PRESETS, "default", NeuralSettings(**neural))
        options = {"corpus": corpus, "model": folder, "threads": threads}
        return anubad.train(engine, "en-as", settings=chosen, **options)


def contents(folder):
    """All that decides a model's translations: its files' digests and its tuned weights."""
    stages = Model.open(folder).stages
    return {name: (stage.files, stage.summary.get("weights")) for name, stage in stages.items()}


def translate(folder, sentences=SENTENCES):
    return anubad.Translator(folder, threads=1).translate(sentences)


def overwrite(path, content):
    """Change a file and put its times back."""
    status = path.stat()
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def moments(work, folder, into):
    """Run `work`, copying `folder` as a kill would leave it just before and after each rename."""
    copies, replace = [], os.replace

    def photographed(source, destination):
        for step in (lambda: None, lambda: replace(source, destination)):
            step()
            if str(destination).startswith(str(folder)):
                copies.append(shutil.copytree(folder, into / f"moment-{len(copies)}"))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "replace", photographed)
        work()
    return copies


def run_python(code, *arguments, without=(), **environment):
    """Run `code` in a new interpreter, and return what it printed."""
    environment = {k: v for k, v in os.environ.items() if k not in without} | environment
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout

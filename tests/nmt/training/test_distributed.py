import subprocess
import sys

import pytest

from anubad.model.manifest import Model
from tests.nmt import toy


@pytest.mark.skipif(sys.platform != "linux", reason="loopback is named lo only on Linux")
def test_two_processes_share_the_batches_and_train_one_model(trained, tmp_path, monkeypatch):
    alone, folder = trained
    monkeypatch.setenv("STEP_LOGS", str(tmp_path))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command += [
        toy.__file__.replace("toy.py", "logged_steps.py"),
        "train",
        "ctx-nmt",
        "--pair=en-de",
        "--tokenized",
        "--threads=1",
    ]
    command += [f"--corpus={folder / 'corpus'}", f"--model={tmp_path / 'model'}"]
    command += [
        f"--set={key}={value}"
        for key, value in (toy.SMALL | {"epochs": 2, "context_share": 0.5}).items()
    ]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert finished.returncode == 0, finished.stderr
    # One of gloo's threads that lives on can abort the process as Python exits.
    assert not any("gloo" in (tmp_path / f"threads{rank}").read_text() for rank in (0, 1))

    logs = [(tmp_path / f"rank{rank}").read_text().splitlines() for rank in (0, 1)]
    for leader, other in zip(*logs, strict=True):
        (leader_loss, leader_weights), (other_loss, other_weights) = leader.split(), other.split()
        assert leader_loss != other_loss
        assert leader_weights == other_weights

    for stage in ("references", "context"):
        one, two = (m.stages[stage].summary for m in (alone, Model.open(tmp_path / "model")))
        steps_an_epoch = one["steps"] / one["epochs"]
        assert two["steps"] / two["epochs"] == pytest.approx(steps_an_epoch / 2, abs=1)
        assert two["dev_loss"] < two["curve"][0]["dev_loss"]
    assert finished.stderr.count("The model is in") == 1

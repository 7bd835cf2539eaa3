"""The command line, with each step's loss and resulting weights logged by each process, and the
threads that it has left at the end."""

import atexit
import os
from pathlib import Path

from anubad.cli import main
from anubad_nmt.training.step import Updater

update = Updater.update


def logged_update(updater, rate):
    loss, tokens = update(updater, rate)
    weights = sum(weight.detach().double().sum().item() for weight in updater.model.parameters())
    with Path(os.environ["STEP_LOGS"], f"rank{os.environ['RANK']}").open("a") as log:
        print(loss.item(), weights, file=log)
    return loss, tokens


def log_threads():
    names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    Path(os.environ["STEP_LOGS"], f"threads{os.environ['RANK']}").write_text("".join(names))


if __name__ == "__main__":
    atexit.register(log_threads)
    Updater.update = logged_update
    main()

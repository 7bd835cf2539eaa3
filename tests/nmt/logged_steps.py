"""The command line, with each step's loss and resulting weights logged by each process."""

import os
from pathlib import Path

from anubad.cli import main
from anubad_nmt.learner import Learner

update = Learner.update


def logged_update(learner, rate):
    loss, tokens = update(learner, rate)
    weights = sum(weight.detach().double().sum().item() for weight in learner.model.parameters())
    with Path(os.environ["STEP_LOGS"], f"rank{os.environ['RANK']}").open("a") as log:
        print(loss.item(), weights, file=log)
    return loss, tokens


if __name__ == "__main__":
    Learner.update = logged_update
    main()

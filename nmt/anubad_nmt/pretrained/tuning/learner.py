"""One step of fine-tuning, for the neural engine's `Trainer` to drive.

Windows and batches are functions of the seed and the position, so adapters, optimiser and position
are the whole state. The corpus is cut into subwords a pool at a time, so that a short run on a
large corpus pays only for what it reads.
"""

import random
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path

import torch
from torch import Tensor

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.sets.corpus import ParallelText
from anubad_nmt.data.context import reference_rate
from anubad_nmt.network.files import TensorFile, sections
from anubad_nmt.network.hardware import choose_device, choose_precision
from anubad_nmt.pretrained.base.published import PublishedModel
from anubad_nmt.pretrained.settings import TuningSettings
from anubad_nmt.pretrained.tuning.adapters import add_adapters
from anubad_nmt.pretrained.tuning.examples import (
    Example,
    Window,
    draw_windows,
    encode_window,
    into_batches,
)
from anubad_nmt.pretrained.tuning.loss import Runner
from anubad_nmt.settings import TrainingSettings
from anubad_nmt.training.step import Position

ADAPTERS = "adapters.safetensors"

_POOL = 1000  # windows that are sorted by length together
_WARMUP_STEPS = 20
_ADAM_BETAS = (0.9, 0.98)
_CLIP_NORM = 1.0


class AdapterLearner:
    """A published network with adapters, learning a corpus. It is a `trainer.Learner`."""

    def __init__(self, base: PublishedModel, corpus: Prepared, settings: TuningSettings) -> None:
        self._chosen = settings
        self.settings = TrainingSettings(
            learning_rate=settings.learning_rate,
            warmup_steps=_WARMUP_STEPS,
            patience=settings.patience,
            average=1,  # the mean of two adapters' factors is not the mean of the adapters
        )
        self.position, self._pool = Position(), 0  # `position.batch` counts within the pool
        self._text, self._codec = corpus.sentences("train"), base.codec(corpus.processors())
        self._windows: list[Window] = []
        self._batches: list[list[Example]] = []
        if not corpus.has("dev"):
            raise AnubadError(
                "fine-tuning needs a dev set, and the corpus is too small to spare one; "
                "add dev files or more pairs, or use --minutes 0"
            )
        self._dev = self._sample(corpus.sentences("dev"), "dev", base.files.name)
        self._sample(self._text, "training", base.files.name)

        device = choose_device(settings.device)
        # No dropout: adapters hardly overfit in a few passes, and its noise slows their learning.
        self.model = base.load_network().eval()
        torch.manual_seed(settings.seed)
        self._weights = add_adapters(self.model, settings.rank)
        self.model.to(device)
        precision = choose_precision(settings.precision, device)
        self._runner = Runner(self.model, self._codec, base.vocabulary, precision)
        self._adam = torch.optim.Adam(self._weights.values(), betas=_ADAM_BETAS, fused=True)

    @property
    def epochs_done(self) -> float:
        """The passes over the corpus so far, with the fraction of the present one."""
        batches, start = self._present_batches(), self._pool * _POOL
        read = len(self._windows[start : start + _POOL]) * self.position.batch / len(batches)
        return self.position.epoch - 1 + (start + read) / len(self._windows)

    def update(self, rate: float) -> tuple[Tensor, int]:
        """Learn from the next batch. Returns its summed loss and its number of target subwords."""
        position, batches = self.position, self._present_batches()
        loss, tokens = self._runner.loss(batches[position.batch])
        (loss / tokens).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self._weights.values(), _CLIP_NORM, foreach=True)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        self._adam.zero_grad()
        position.step += 1
        position.batch += 1
        if position.batch == len(batches):
            self._next_pool()
        return loss.detach(), tokens

    @torch.no_grad()
    def dev_loss(self) -> float:
        """The cross-entropy on a sample of the dev set, in nats for each target subword."""
        losses, tokens = zip(*map(self._runner.loss, self._dev), strict=True)
        return float(sum(losses) / sum(tokens))

    def state(self) -> TensorFile:
        """The adapters, the optimiser and the position: all that resuming needs."""
        moments = {str(n): state for n, state in self._adam.state_dict()["state"].items()}
        header = {"position": asdict(self.position), "pool": self._pool, "moments": list(moments)}
        return TensorFile(header, sections(adapters=self._weights, **moments))

    def restore(self, state: TensorFile) -> None:
        """Take up what `state` returned."""
        self.model.load_state_dict(state.section("adapters"), strict=False)
        moments = {
            int(n): {name: moment.clone() for name, moment in state.section(n).items()}
            for n in state.header["moments"]
        }
        self._adam.load_state_dict(self._adam.state_dict() | {"state": moments})
        self.position, self._pool = Position(**state.header["position"]), state.header["pool"]
        self._windows, self._batches = [], []

    def save(self, folder: Path) -> None:
        """Write the adapters to `folder`."""
        TensorFile({}, dict(self._weights)).write(folder / ADAPTERS)

    def _present_batches(self) -> list[list[Example]]:
        while not self._batches:
            epoch, start = self.position.epoch, self._pool * _POOL
            if not self._windows:
                self._windows = self._draw_windows(self._text, epoch)
            examples = self._encode(self._windows[start : start + _POOL], self._text)
            self._batches = into_batches(examples, self._chosen.batch_tokens)
            self._draw(epoch, self._pool).shuffle(self._batches)
            if not self._batches:
                self._next_pool()
        return self._batches

    def _next_pool(self) -> None:
        self._pool, self.position.batch, self._batches = self._pool + 1, 0, []
        if self._pool * _POOL >= len(self._windows):
            self._pool, self._windows = 0, []
            self.position.epoch += 1

    def _sample(self, text: ParallelText, name: str, model: str) -> list[list[Example]]:
        """Batches of `dev_sentences` lines. It is an error if the model cannot learn most."""
        windows = self._draw_windows(text, epoch=1)
        starts = accumulate((len(window.lines) for window in windows), initial=0)
        windows = [
            w for w, at in zip(windows, starts, strict=False) if at < self._chosen.dev_sentences
        ]
        examples = self._encode(windows, text)
        usable = sum(1 + bool(example.previous_source) for example in examples)
        if 4 * usable <= sum(len(window.lines) for window in windows):
            raise AnubadError(
                f"{model} can learn from few of the {name} pairs, or none: it needs pairs that its "
                f"vocabulary can spell, of at most {self._codec.longest_sentence} subwords"
            )
        return into_batches(examples, self._chosen.batch_tokens)

    def _draw_windows(self, text: ParallelText, epoch: int) -> list[Window]:
        rate = reference_rate(epoch, self._chosen.k)
        return draw_windows(
            text.documents, self._chosen.context != "none", rate, self._draw(epoch, "windows")
        )

    def _encode(self, windows: list[Window], text: ParallelText) -> list[Example]:
        return [one for window in windows for one in encode_window(window, text, self._codec)]

    def _draw(self, *place: object) -> random.Random:
        return random.Random(repr((self._chosen.seed, place)))

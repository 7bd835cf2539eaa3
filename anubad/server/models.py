"""The models being served, and which of them a request means."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from starlette.requests import Request

from anubad.engines import phrase_engine
from anubad.model.manifest import MANIFEST
from anubad.server import limits
from anubad.server.detection import Profile, profile_languages, rank_languages
from anubad.server.queues import THREADS, Batcher, WorkQueue, request_size
from anubad.server.replicas import Replicas, translate_each
from anubad.translator import Translator
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.text import languages

_RETRY_SECONDS = 2
_CROWD = 3  # requests in one batch


class ServedModel:
    """One model folder. Its translator is replaced when the folder is retrained.

    With several `cores` it may have replicas, and then `load` must be `Translator` or a partial.
    """

    def __init__(
        self, name: str, folder: Path, load: Callable[..., Translator], cores: int = 1
    ) -> None:
        self.name, self._folder, self._load = name, folder, load
        self._most_replicas = min(cores, THREADS - 1) if cores > 1 else 0  # each takes a thread
        self._replicas: Replicas | None = None
        self.short_queue = WorkQueue(limits.SHORT_QUEUE)
        self.long_queue = WorkQueue(limits.LONG_QUEUE)
        self._batcher = Batcher(self.short_queue, self._translate_each, max(2, self._most_replicas))
        self._reloading, self._retry_at = asyncio.Lock(), 0.0
        self._open(None)

    def queue_for(self, texts: Sequence[str]) -> WorkQueue:
        """The queue for a request of this size, so that a book does not hold up a sentence."""
        is_short = request_size(texts) <= limits.SHORT_CHARACTERS
        return self.short_queue if is_short else self.long_queue

    async def translate(self, texts: Sequence[str]) -> list[str]:
        """Translate each text as a document of its own. Short requests are batched."""
        if self.queue_for(texts) is self.short_queue:
            return await self._batcher.translate(texts)
        return await self.long_queue.run(partial(self._translate_each, texts))

    async def refresh(self) -> None:
        """Load the folder again if it has a new model. Until one loads, the old one serves."""
        async with self._reloading:
            if self._stamp() in (self._loaded, None) or time.monotonic() < self._retry_at:
                return
            try:
                await asyncio.to_thread(self._open, self.translator)
                say(f"Loaded the new model in {self._folder}")
            except (AnubadError, OSError) as error:
                self._retry_at = time.monotonic() + _RETRY_SECONDS
                say(f"Still serving the earlier model: {error}")

    def _open(self, earlier: Translator | None) -> None:
        stamp = self._stamp()
        translator = self._load(self._folder)
        if earlier is None:
            translator.corrections()  # with none to fall back on, a damaged file is an error
        translator.keep_last_good_corrections(earlier)
        # The first call compiles or loads the kernels, and no request should wait for that.
        translator.trace(["a b"], alternatives=1)
        self.profiles = profile_languages(translator)
        if self._replicas:
            self._replicas.close()
        self.translator, self._loaded, self._replicas = translator, stamp, None
        if phrase_engine(translator.engine) is translator.engine:  # a network uses every core
            load = partial(self._load, self._folder, threads=1, glossary=translator.glossary)
            self._replicas = Replicas(load, self._most_replicas)

    def _stamp(self) -> tuple[int, int] | None:
        """What changes with a new manifest or packed file. None while there is none."""
        try:
            status = (self._folder if self._folder.is_file() else self._folder / MANIFEST).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns

    def _translate_each(self, texts: Sequence[str], requests: int = 1) -> list[str]:
        replicas = self._replicas if requests >= _CROWD else None
        return (replicas and replicas.translate(texts)) or translate_each(self.translator, texts)


class Models:
    """The served models, in the order that they were given."""

    def __init__(
        self, folders: Sequence[Path], load: Callable[..., Translator], cores: int = 1
    ) -> None:
        """A model is named by its folder's last part, and by a number if that is not enough."""
        self.all: list[ServedModel] = []
        names = [folder.resolve().name for folder in folders]
        for at, (name, folder) in enumerate(zip(names, folders, strict=True)):
            earlier = names[:at].count(name)
            name = f"{name}#{earlier + 1}" if earlier else name
            self.all.append(ServedModel(name, folder, load, cores))

    def languages(self) -> dict[str, list[str]]:
        """Each language, and those that it can be translated into."""
        pairs = [served.translator.pair for served in self.all]
        codes = dict.fromkeys(code for pair in pairs for code in pair)
        return {code: sorted({p.target for p in pairs if p.source == code}) for code in codes}

    def language(self, asked: str) -> str:
        """The served language that a client means by a code such as EN or en-GB."""
        codes, wanted = list(self.languages()), asked.replace("-", "_").lower()
        for normalise in (str.lower, languages.base):
            if found := [code for code in codes if normalise(code) == normalise(wanted)]:
                return found[0]
        raise AnubadError(f"'{asked[:40]}' is not served; there are {', '.join(codes)}")

    def named(self, name: str) -> ServedModel:
        """The model that a request's `model` parameter names."""
        if found := [served for served in self.all if served.name == name]:
            return found[0]
        names = ", ".join(served.name for served in self.all)
        raise AnubadError(f"no model is named '{name[:40]}'; there are {names}")

    def between(self, source: str, target: str, name: str = "") -> list[ServedModel]:
        """The models for a pair, in the order that they were given, or just the one named."""
        candidates = [self.named(name)] if name else self.all
        if found := [served for served in candidates if served.translator.pair == (source, target)]:
            return found
        pairs = ", ".join(dict.fromkeys(str(served.translator.pair) for served in candidates))
        raise AnubadError(f"no model translates {source}-{target}; there is {pairs}")

    def sources(self, target: str) -> list[str]:
        """The languages that can be translated into `target`."""
        return [code for code, targets in self.languages().items() if target in targets]

    def detect(self, texts: Sequence[str], first: Sequence[str] = ()) -> list[tuple[str, float]]:
        """Rank the served languages. Those in `first` win a tie, as for a text with no letters."""
        profiles: dict[str, Profile] = {
            code: max((served.profiles.get(code, {}) for served in self.all), key=len)
            for code in [*first, *self.languages()]
        }
        return rank_languages(texts, profiles)


async def current_models(request: Request) -> Models:
    """The served models, after reloading any that was retrained."""
    models: Models = request.app.state.models
    for served in models.all:
        await served.refresh()
    return models

"""Handing a phrase-based model to Moses: `anubad export`.

Moses runs the decoder's part alone, so the steps before and after it are offered as filters.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from anubad.documents.output_record import OutputRecord
from anubad.engines import phrase_engine, recipe_for
from anubad.model.outputs import check_outputs, check_outside_models
from anubad.packing.opening import open_model
from anubad.translator import Line
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.core.threads import count_threads
from anubad_corpora.core.vocabulary import split_tokens
from anubad_smt.features.standard import LANGUAGE_MODEL
from anubad_smt.moses import escapes
from anubad_smt.moses.write_model import INI, REORDERING, TABLE, write_moses_model


class Exporter:
    """A phrase-based model, opened to be written out or to filter text for Moses."""

    def __init__(self, folder: Path, threads: int | None = None) -> None:
        model = open_model(folder)
        engine = phrase_engine(recipe_for(model.engine).load(model, count_threads(threads)))
        if engine is None:
            raise AnubadError(f"Moses runs phrase-based models only; {folder} is {model.engine}")
        self.engine = engine
        self.source, self.target = model.corpus.processors()
        # Text that came to us tokenised may have been escaped already.
        self.escape = escapes.escape_if_needed if self.source.tokenized else escapes.escape
        self.unescape = escapes.unescape_if_needed if self.source.tokenized else escapes.unescape

    def write(self, folder: Path, force: bool = False) -> None:
        """Write the model's files, but for those of an earlier export that were edited since."""
        check_outside_models(folder / INI)
        folder.mkdir(parents=True, exist_ok=True)
        record = OutputRecord(folder)
        _replaceable([TABLE, REORDERING, INI], record, force)  # to refuse before the work
        with TemporaryDirectory(prefix=".", dir=folder) as scratch:
            draft = Path(scratch)
            decoder, threads = self.engine.decoder, self.engine.threads
            lacking = write_moses_model(decoder, draft, folder, self.escape, threads)
            names = [*sorted(path.name for path in draft.iterdir() if path.name != INI), INI]
            replaceable = _replaceable(names, record, force)
            for name in names:
                if name in replaceable:
                    record.note((draft / name).replace(folder / name))
                else:
                    say(record.why_kept(folder / name))
        say(f"Exported to {folder / INI}. Give Moses its input through anubad export --prepare.")
        if lacking:
            parts = ", ".join(self._label(feature.group) for feature in lacking)
            say(f"Left out, as Moses lacks them: {parts}. Its translations will differ.")

    def _label(self, feature: str) -> str:
        label = self.engine.decoder.feature_index.features[feature].label
        return f"the class {label}" if feature == LANGUAGE_MODEL else label

    def prepare(self, batches: Iterable[Sequence[Line]]) -> Iterator[list[str]]:
        """Each line as the words that the model's tables hold."""
        for batch in batches:
            lines = [self.source.sentences(text) for text, _ in batch]
            sentences = self.engine.preprocess([sentence for line in lines for sentence in line])
            words = (map(self.escape, sentence.source.words) for sentence in sentences)
            yield [" ".join(chain.from_iterable(islice(words, len(line)))) for line in lines]

    def finish(self, batches: Iterable[Sequence[Line]]) -> Iterator[list[str]]:
        """Each line of Moses's output as ordinary text."""
        for batch in batches:
            tokens = (" ".join(map(self.unescape, split_tokens(text))) for text, _ in batch)
            yield [self.target.decode([sentence]) for sentence in tokens]


def _replaceable(names: list[str], record: OutputRecord, force: bool) -> list[str]:
    """Another model's files are refused, since half of ours beside them would be of no use."""
    paths = [record.folder / name for name in names]
    for path in paths:
        if path.exists() and not (force or record.wrote(path)):
            raise AnubadError(
                f"{path} is not from an earlier export, as far as the folder's record shows; "
                "choose another folder, or replace it with --force"
            )
    paths = [path for path in paths if force or not record.is_users(path)]
    check_outputs(paths, [])
    return [path.name for path in paths]

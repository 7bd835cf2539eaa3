"""Handing a phrase-based model to Moses: `anubad export`.

Moses runs the decoder's part alone, so the steps before and after it are offered as filters.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from anubad.documents.output_record import OutputRecord
from anubad.engines import phrase_engine, recipe_for
from anubad.model.manifest import Model
from anubad.model.outputs import check_outputs, check_outside_models
from anubad.translator import Line
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.core.threads import count_threads
from anubad_corpora.core.vocabulary import split_tokens
from anubad_corpora.prepare.prepared import Prepared
from anubad_smt.moses import escapes
from anubad_smt.moses.write_model import INI, REORDERING, TABLE, write_moses_model

_LACKING = {
    "language_model": "the model of word classes",
    "guess": "guesses at unknown words",
    "word_choice": "the model of word choice",
    "word_order": "the model of word order",
}


class Exporter:
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        model = Model.open(folder)
        engine = phrase_engine(recipe_for(model.engine).load(model, count_threads(threads)))
        if engine is None:
            raise AnubadError(f"Moses runs phrase-based models only; {folder} is {model.engine}")
        self.engine = engine
        self.source, self.target = Prepared(model.stages["prepare"].folder).processors()
        # Text that came to us tokenised may have been escaped already.
        self.hide = escapes.escape_if_needed if self.source.tokenized else escapes.escape
        self.show = escapes.unescape_if_needed if self.source.tokenized else escapes.unescape

    def write(self, folder: Path, force: bool = False) -> None:
        """Write the model's files, but for those of an earlier export that were edited since."""
        check_outside_models(folder / INI)
        folder.mkdir(parents=True, exist_ok=True)
        record = OutputRecord(folder)
        _replaceable([TABLE, REORDERING, INI], record, force)  # to refuse before the work
        with TemporaryDirectory(prefix=".", dir=folder) as scratch:
            draft = Path(scratch)
            lacking = write_moses_model(self.engine.decoder, draft, self.hide, self.engine.threads)
            ini = (draft / INI).read_bytes()  # its paths must lead to where the files will be
            (draft / INI).write_bytes(ini.replace(f"/{draft.name}/".encode(), b"/"))
            names = [*sorted(path.name for path in draft.iterdir() if path.name != INI), INI]
            replaceable = _replaceable(names, record, force)
            for name in names:
                if name in replaceable:
                    record.note((draft / name).replace(folder / name))
                else:
                    say(record.why_kept(folder / name))
        say(f"Exported to {folder / INI}. Give Moses its input through anubad export --prepare.")
        if lacking:
            parts = ", ".join(_LACKING.get(feature.group, feature.name) for feature in lacking)
            say(f"Left out, as Moses lacks them: {parts}. Its translations will differ.")

    def prepare(self, batches: Iterable[Sequence[Line]]) -> Iterator[list[str]]:
        """Each line as the words that the model's tables hold."""
        for batch in batches:
            lines = [self.source.sentences(text) for text, _ in batch]
            analysed = iter(self.engine.analyse([sentence for line in lines for sentence in line]))
            yield [
                " ".join(self.hide(w) for a in islice(analysed, len(line)) for w in a.source.words)
                for line in lines
            ]

    def finish(self, batches: Iterable[Sequence[Line]]) -> Iterator[list[str]]:
        """Each line of Moses's output as ordinary text."""
        for batch in batches:
            tokens = (" ".join(map(self.show, split_tokens(text))) for text, _ in batch)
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

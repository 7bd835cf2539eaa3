"""The work of `anubad translate`: choosing how its inputs are read, and translating them.

| Inputs                              | Output           | Translated by               |
|-------------------------------------|------------------|-----------------------------|
| Standard input, or plain text files | One stream       | `streams.files`, by line    |
| One document                        | The same format  | `documents.translate_file`  |
| Folders, or several documents       | A folder         | `documents.folders`         |
"""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypedDict

from anubad.checks.tally import Tally, counted
from anubad.documents.files import (
    MAX_BYTES,
    Options,
    check_same_format,
    format_of,
    is_plain_text,
    translate_file,
)
from anubad.documents.folders import plan_folder, translate_planned
from anubad.documents.formats import BY_EXTENSION, PLAIN_TEXT, list_titles
from anubad.memory.search import Scope
from anubad.model.outputs import check_outputs
from anubad.streams.files import Stream, translate_text_files
from anubad.streams.line_ends import keeping_carriage_returns
from anubad.translation.overlap import forking
from anubad.translator import Translator, open_models
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import STANDARD_STREAM
from anubad_corpora.core.progress import say

# Options for plain text that cannot go with certain others, and that take a single model.
_EXCLUDES = {"scores": ("nbest", "cluster", "docs"), "nbest": ("cluster", "docs")}


class OptionConflictError(AnubadError):
    """Options that cannot go together, or that do not suit the inputs."""


class _TranslatorOptions(TypedDict):
    glossary: Path | None
    native_digits: bool
    memory: Scope
    settings: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class TranslateArguments:
    """The arguments of `anubad translate`, which docs/commands.md describes."""

    inputs: Sequence[Path]
    destination: str  # not a `Path`, which would drop the final slash that asks for a folder
    models: Sequence[Path]
    threads: int | None
    glossary: Path | None
    native_digits: bool
    memory: Scope
    settings: Mapping[str, str]
    encoding: str | None
    # For documents:
    format: str | None
    columns: tuple[str, ...]
    into: str | None
    force: bool
    paragraphs: bool
    # For plain text:
    docs: Path | None
    scores: bool
    nbest: int | None
    cluster: str | None

    @property
    def output(self) -> Path:
        """The file or folder to write."""
        return Path(self.destination)

    @property
    def document_options(self) -> Options:
        """What a document's format needs to know."""
        return Options(
            encoding=self.encoding,
            columns=self.columns,
            into=self.into,
            format=self.format,
            force=self.force,
            paragraphs=self.paragraphs,
        )

    @property
    def translator_options(self) -> _TranslatorOptions:
        """The keywords for a `Translator`, here or on a cluster's workers."""
        return _TranslatorOptions(
            glossary=self.glossary,
            native_digits=self.native_digits,
            memory=self.memory,
            settings=self.settings,
        )

    @property
    def plain_text_options(self) -> list[str]:
        """The names of the options given that only a stream of lines can take."""
        given = {
            "docs": self.docs,
            "scores": self.scores,
            "nbest": self.nbest,
            "cluster": self.cluster,
        }
        return [name for name, value in given.items() if value]

    def load_translator(self) -> Translator:
        """Open the models."""
        return Translator(self.models, self.threads, **self.translator_options)


def translate_inputs(arguments: TranslateArguments) -> None:
    """Translate standard input, files or folders. The options are checked before a model loads."""
    _check_conflicts(arguments)
    inputs, output, options = arguments.inputs, arguments.output, arguments.document_options
    is_text = all(not path.is_dir() and is_plain_text(path, options) for path in inputs)
    is_text = is_text and not arguments.paragraphs
    has_many_documents = not is_text and (len(inputs) > 1 or inputs[0].is_dir())
    if has_many_documents or output.is_dir() or arguments.destination.endswith(("/", os.sep)):
        _translate_into_folder(arguments)
        return
    check_outputs([output], [*inputs, arguments.glossary, arguments.docs], arguments.models)
    with forking():
        if is_text and (arguments.plain_text_options or not _is_text_document(inputs, output)):
            _translate_lines(arguments)
        else:
            _translate_document(arguments)


def _translate_lines(arguments: TranslateArguments) -> None:
    output_format = BY_EXTENSION.get(arguments.output.suffix.lower())
    # A score, a tab and a translation make a table.
    if not (arguments.scores and output_format and output_format.is_table):
        check_same_format(PLAIN_TEXT.extensions[0], arguments.output)
    stream = _open_stream(arguments)
    is_numbered = arguments.scores or arguments.nbest
    translate_text_files(
        stream if is_numbered else partial(keeping_carriage_returns, stream),
        arguments.inputs,
        arguments.output,
        docs=arguments.docs,
        encoding=arguments.encoding,
    )


def _translate_document(arguments: TranslateArguments) -> None:
    _refuse_plain_text_options(arguments)
    (source,), output, options = arguments.inputs, arguments.output, arguments.document_options
    format = format_of(source, options)
    if format and format.is_binary and output == STANDARD_STREAM and sys.stdout.isatty():
        raise OptionConflictError(f"a terminal cannot show {format.title}; give -o FILE")
    translator, tally = arguments.load_translator(), Tally()
    if not translate_file(translator, source, output, options=options, tally=tally):
        say("Found no text that lacks a translation.")
    if tally.marked:
        say(tally.summary("passage"))


def _translate_into_folder(arguments: TranslateArguments) -> None:
    _refuse_plain_text_options(arguments)
    output = arguments.output
    if STANDARD_STREAM in (output, *arguments.inputs):
        raise OptionConflictError("give files or folders by name, and -o FOLDER to write into")
    sources = plan_folder(arguments.inputs, output, arguments.glossary)
    translate_planned(arguments.load_translator(), sources, output, arguments.document_options)


def _open_stream(arguments: TranslateArguments) -> Stream:
    """What turns batches of input lines into output lines. The rarer kinds import slowly."""
    if arguments.cluster:
        from anubad.streams.cluster import cluster_stream

        models, options = open_models(arguments.models), arguments.translator_options
        return partial(cluster_stream, arguments.cluster, models, arguments.threads, **options)
    translator = arguments.load_translator()
    if not (arguments.nbest or arguments.scores):
        return lambda batches: counted(translator.assess_stream(batches))
    from anubad.streams.nbest import nbest_stream, scored_stream

    if arguments.nbest:
        return partial(nbest_stream, translator, arguments.nbest)
    return partial(scored_stream, translator)


def _is_text_document(inputs: Sequence[Path], output: Path) -> bool:
    """One .txt file into another keeps its layout. Other text is a stream of lines, of any size."""
    source = inputs[0]
    is_one = len(inputs) == 1 and source.suffix.lower() in PLAIN_TEXT.extensions
    is_to_file = is_one and source.is_file() and output != STANDARD_STREAM
    return is_to_file and source.stat().st_size <= MAX_BYTES


def _check_conflicts(arguments: TranslateArguments) -> None:
    given, inputs = arguments.plain_text_options, arguments.inputs
    for name in (name for name in given if name in _EXCLUDES):
        for other in _EXCLUDES[name]:
            if other in given:
                raise OptionConflictError(f"--{name} cannot go with --{other}")
        if len(arguments.models) > 1:
            raise OptionConflictError(f"--{name} takes one --model")
    if [*inputs, arguments.docs, arguments.glossary].count(STANDARD_STREAM) > 1:
        raise OptionConflictError("standard input can be read only once")
    if arguments.paragraphs and given:
        raise OptionConflictError(f"--paragraphs cannot go with --{given[0]}")
    has_folder = any(path.is_dir() for path in inputs)
    if arguments.format and has_folder:
        raise OptionConflictError("--format is for files; a folder's go by their extensions")
    if arguments.into and len(arguments.columns) > 1:
        raise OptionConflictError("--into takes the translations of one --column")
    if (arguments.columns or arguments.into) and not has_folder:
        formats = (format_of(path, arguments.document_options) for path in inputs)
        if not any(format and format.is_table for format in formats):
            tables = list_titles(tables_only=True)
            raise OptionConflictError(f"--column and --into are for {tables} files")


def _refuse_plain_text_options(arguments: TranslateArguments) -> None:
    if given := arguments.plain_text_options:
        raise OptionConflictError(f"--{given[0]} takes plain text, and writes one file of lines")

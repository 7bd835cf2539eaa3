"""The registry of document formats, and the contract of a format's module.

To add a format, write its module in this folder and give it a row in `FORMATS`. The choices of
`--format`, the files taken from a folder, the server's list and the messages all come from there.
A module is imported only when a file needs it, so this one must import nothing slow.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from anubad.documents.job import DocumentJob


class FormatModule(Protocol):
    """What a format's module defines."""

    def translate(self, data: bytes, job: "DocumentJob") -> bytes:
        """The translated file, given the whole of the source file.

        - Only the text changes, and a translation is escaped so that it never becomes markup.
        - All segments go to `job.translate` in one call, in reading order, which gives the engine
          large batches and each sentence its context. A format with keys, states or notes calls
          `job.translate_entries` instead. Reading for review depends on nothing else being used.
        - Bad input raises `AnubadError`, naming `job.name`.
        - The caller does all reading and writing, and limits the size of `data`.
        """
        ...


@dataclass(frozen=True)
class DocumentFormat:
    """A kind of file that can be translated into the same kind."""

    title: str  # in help and messages
    extensions: tuple[str, ...]  # lower case; the first is also its name for `--format`
    module: str  # a `FormatModule` in this package
    is_catalog: bool = False  # holds sources beside translations, and merges with `job.earlier`
    is_keyed: bool = False  # holds one language, and merges with `job.earlier` by key
    is_table: bool = False  # obeys `--column` and `--into`
    is_binary: bool = False  # is not written to a terminal

    @property
    def name(self) -> str:
        """What `--format` calls it."""
        return self.extensions[0].removeprefix(".")

    def is_like(self, other: "DocumentFormat") -> bool:
        """Whether a file of one may be named as the other, as CSV and TSV often are."""
        return self is other or (self.is_table and self.module == other.module)

    def merges(self, force: bool) -> bool:
        """Whether an existing output keeps its translations. A keyed one marks none as reviewed."""
        return self.is_catalog or (self.is_keyed and not force)

    def load(self) -> FormatModule:
        """Import the format's module."""
        return cast(FormatModule, import_module(f"{__name__}.{self.module}"))


PLAIN_TEXT = DocumentFormat("Text", (".txt",), "plain")
FORMATS = (
    PLAIN_TEXT,
    DocumentFormat("Markdown", (".md", ".markdown"), "markdown"),
    DocumentFormat("HTML", (".html", ".htm", ".xhtml"), "html"),
    DocumentFormat("DOCX", (".docx",), "docx", is_binary=True),
    DocumentFormat("PPTX", (".pptx",), "pptx", is_binary=True),
    DocumentFormat("ODT", (".odt",), "odt", is_binary=True),
    DocumentFormat("SRT", (".srt",), "subtitles"),
    DocumentFormat("WebVTT", (".vtt",), "subtitles"),
    DocumentFormat("PO", (".po", ".pot"), "po", is_catalog=True),
    DocumentFormat("XLIFF", (".xliff", ".xlf"), "xliff", is_catalog=True),
    DocumentFormat("JSON messages", (".json", ".arb"), "keyed.json_messages", is_keyed=True),
    DocumentFormat("Android XML", (".xml",), "keyed.android", is_keyed=True),
    DocumentFormat("Fluent", (".ftl",), "keyed.fluent", is_keyed=True),
    DocumentFormat("Java properties", (".properties",), "keyed.properties", is_keyed=True),
    DocumentFormat("USFM", (".usfm", ".sfm"), "keyed.usfm", is_keyed=True),
    DocumentFormat("CSV", (".csv",), "delimited", is_table=True),
    DocumentFormat("TSV", (".tsv",), "delimited", is_table=True),
    DocumentFormat("XLSX", (".xlsx",), "workbooks", is_table=True, is_binary=True),
)
BY_EXTENSION = {extension: format for format in FORMATS for extension in format.extensions}

# A file with an unknown extension, such as `test.en`, is read as plain lines. These would come out
# broken, so they are refused unless a format above claims them.
NOT_PLAIN_TEXT = {
    *(".docm", ".dot", ".dotx", ".numbers", ".odp", ".pages", ".pps", ".ppsx", ".ppt", ".pptm"),
    *(".wps", ".xlsb", ".fodt", ".eml", ".idml", ".ini", ".ipynb", ".mdx", ".resx", ".svg"),
    *(".adoc", ".css", ".dfxp", ".js", ".php", ".py", ".sbv", ".ssa", ".tbx", ".ttml"),
    *(".doc", ".docx", ".epub", ".ods", ".odt", ".pdf", ".pptx", ".rtf", ".xls", ".xlsm"),
    *(".ass", ".ftl", ".json", ".jsonl", ".mo", ".properties", ".rst", ".strings", ".tex"),
    *(".tmx", ".toml", ".ts", ".vtt", ".xml", ".yaml", ".yml"),
}


def list_extensions() -> str:
    """The extensions of all formats, for a message."""
    return ", ".join(BY_EXTENSION)


def list_titles(tables_only: bool = False) -> str:
    """The formats' titles, for a message: "CSV, TSV and XLSX"."""
    *others, last = (format.title for format in FORMATS if format.is_table or not tables_only)
    return f"{', '.join(others)} and {last}"

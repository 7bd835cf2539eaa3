"""Phrase and reordering tables from aligned text: `anubad phrases`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from anubad.model.memory_limit import PHRASE_TABLE, check_memory
from anubad.model.outputs import check_outputs
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import STANDARD_STREAM
from anubad_corpora.core.threads import count_threads
from anubad_smt.align.bitext_files import read_two_files
from anubad_smt.align.link_files import read_links
from anubad_smt.moses.escapes import escape_if_needed
from anubad_smt.moses.write_tables import write_tables
from anubad_smt.phrases.building import PhraseSettings, build_table
from anubad_smt.phrases.table import load_table


def make_tables(
    inputs: tuple[Path, Path, Path],
    output: Path,
    reordering: Path | None,
    binary: bool,
    settings: PhraseSettings,
    threads: int | None = None,
) -> None:
    """Extract and score phrase pairs. `inputs` are the source, the target and their links."""
    source, target, link_file = inputs
    threads = count_threads(threads)
    if binary and (reordering or output == STANDARD_STREAM):
        raise AnubadError("--binary writes both tables to one file: give -o and no --reordering")
    check_outputs([output, reordering], inputs)
    check_memory(PHRASE_TABLE, [source, target])
    bitext = read_two_files(source, target, threads)
    links = read_links(link_file, bitext)
    if not len(links.values):
        raise AnubadError(f"{link_file} holds no link, so there is no phrase pair")
    if binary:
        build_table(output, bitext, links, settings, threads)
        return
    # Windows cannot remove the file while it is mapped.
    with TemporaryDirectory(prefix="anubad-", ignore_cleanup_errors=True) as scratch:
        build_table(path := Path(scratch, "table"), bitext, links, settings, threads)
        sources, targets = (
            list(map(escape_if_needed, words.words)) for words in bitext.vocabularies
        )
        write_tables(load_table(path), (sources, targets), output, reordering, threads)

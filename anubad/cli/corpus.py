"""`anubad corpus`: checking a corpus, making one from documents, and fetching public ones."""

from pathlib import Path

import click

from anubad.cli import options
from anubad_corpora.core.errors import AnubadError

_api = click.option(
    "--api",
    default="https://opus.nlpl.eu/opusapi",
    envvar="ANUBAD_OPUS_API",
    show_default=True,
    metavar="URL",
    help="The OPUS service, or a mirror of it.",
)


@click.group()
def corpus() -> None:
    """Check your sentence pairs, make them from documents, or download public ones."""


@corpus.command(cls=options.ListingCommand)
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@options.pair
@options.corpus
@options.columns
@options.encoding
@options.tokenized
@click.option("--all", "everything", is_flag=True, help="List every finding: file, line, reason.")
def check(
    paths: tuple[Path, ...],
    pair: str,
    corpus: tuple[Path, ...],
    columns: tuple[str, str] | None,
    encoding: str | None,
    tokenized: bool,
    everything: bool,
) -> None:
    """Report a corpus's size and faults. Fails if its sides are out of step."""
    from anubad_corpora.check.report import check_corpus
    from anubad_corpora.sets.corpus import find_sets
    from anubad_corpora.text.languages import parse_pair

    languages = parse_pair(pair)
    sets = find_sets([*paths, *corpus], languages, encoding, columns)
    report = check_corpus(sets, languages, tokenized)
    findings = ("\t".join(map(str, finding)) for finding in report.findings)
    if text := "\n".join(findings if everything else report.summary):
        click.echo(text)
    if report.problems:
        raise AnubadError("\n".join(report.problems))


@corpus.command()
@click.argument("source", type=click.Path(path_type=Path))
@click.argument("target", type=click.Path(path_type=Path))
@options.pair
@click.option("--model", type=options.MODEL, help="A trained model, whose words help to align.")
@click.option("--tokenized", is_flag=True, help="Each line is one tokenised sentence.")
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    help="Leave out pairs that are less likely than this to be right [default: 0.4].",
)
@options.encoding
@options.threads
@options.output
def align(
    source: Path,
    target: Path,
    pair: str,
    model: Path | None,
    tokenized: bool,
    min_score: float | None,
    encoding: str | None,
    threads: int | None,
    output: Path,
) -> None:
    """Make sentence pairs, as TSV, from two documents or two folders of them."""
    from anubad.model.outputs import check_outputs
    from anubad.parallel_documents.aligning import MIN_SCORE, align_files
    from anubad.parallel_documents.pairing import pair_files
    from anubad_corpora.core.files import write_lines
    from anubad_corpora.formats.aligned_pairs import table_lines
    from anubad_corpora.text.languages import parse_pair

    languages = parse_pair(pair)
    files = pair_files(source, target, languages)
    inputs = [path for file in files for path in (file.source, file.target)]
    check_outputs([output], inputs, [model] if model else [])
    least = MIN_SCORE if min_score is None else min_score
    pairs = align_files(files, languages, model, tokenized, encoding, least, threads)
    write_lines(output, table_lines(pairs, languages))


@corpus.command("list")
@options.pair
@_api
def list_(pair: str, api: str) -> None:
    """List the pair's corpora on OPUS."""
    from anubad_corpora.opus.catalog import list_corpora
    from anubad_corpora.text.languages import parse_pair

    rows = [("Corpus", "Version", "Pairs", "MB")]
    for listed in list_corpora(parse_pair(pair), api):
        pairs = "?" if listed.pairs is None else f"{listed.pairs:,}"
        size = "?" if listed.megabytes is None else f"{listed.megabytes:,.1f}"
        rows.append((listed.name, listed.version, pairs, size))
    click.echo("\n".join("{:<32} {:<12} {:>12} {:>9}".format(*row) for row in rows))


@corpus.command()
@click.argument("names", nargs=-1)
@options.pair
@click.option("-o", "--output", type=options.FOLDER, help="[default: corpora/PAIR]")
@click.option(
    "--megabytes",
    type=click.FloatRange(min=0),
    default=100,
    show_default=True,
    help="With no NAMES, fetch the best corpora of each domain, up to this much in all.",
)
@_api
def fetch(
    names: tuple[str, ...], pair: str, output: Path | None, megabytes: float, api: str
) -> None:
    """Download corpora from OPUS, where training will find them."""
    from anubad_corpora.core.progress import say
    from anubad_corpora.opus import catalog, fetching, selection
    from anubad_corpora.sets.corpus import user_corpus
    from anubad_corpora.text.languages import parse_pair

    languages = parse_pair(pair)
    folder = output or user_corpus(languages)
    chosen = selection.choose(catalog.list_corpora(languages, api), names, megabytes)
    fetching.fetch(chosen, languages, folder, megabytes, by_name=bool(names))
    where = f' --corpus "{output}"' if output else ""
    say(f"The corpus is in {folder}. Train on it with: anubad train smt --pair {languages}{where}")

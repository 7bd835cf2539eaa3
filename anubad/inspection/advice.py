"""What to do next with a model, chosen from its facts."""

from collections.abc import Iterator

from anubad.inspection.blocks import Heading, Step, Steps, ViewBlock
from anubad.inspection.scores import ENOUGH_TEST_LINES, scored_sets, training_pairs
from anubad.model.manifest import Model
from anubad_corpora.prepare import cleaning

# Rules of thumb, past which a step is worth a reader's time.
_SMALL_CORPUS = 100_000  # pairs
_MANY_FAULTY, _MANY_UNKNOWN = 0.02, 0.03
_FAULTS = [cleaning.REASONS[fault] for fault in (cleaning.EMPTY, cleaning.LONG, cleaning.UNEVEN)]


def next_steps(model: Model, unknown_share: float = 0.0) -> list[ViewBlock]:
    """Mend the measure first, then the data, then try another engine.

    `unknown_share` is that of the held-out words which the training text lacks.
    """
    if training_pairs(model):
        steps = [*_measuring(model), *_data(model, unknown_share), *_engines(model)]
    else:
        text = "Score it: translate text that it was not trained on, and compare with a reference."
        commands = (
            "anubad translate --model MODEL test.txt -o ours.txt",
            "anubad evaluate --ref reference.txt --hyp ours.txt",
        )
        steps = [Step(text, commands)]
    read = Step(
        "Read its translations of your own text, ask why one went wrong, and correct it. MODEL is "
        "this model's folder.",
        ['anubad explain --model MODEL "a sentence"', "anubad serve --model MODEL"],
        "corrections",
    )
    return [Heading("What to do next"), Steps([*steps, read])]


def _measuring(model: Model) -> Iterator[Step]:
    source, target = model.pair
    tests = scored_sets(model)
    if not any(test.lines >= ENOUGH_TEST_LINES and not test.is_split_off for test in tests):
        yield Step(
            f"Get a score that you can trust. Put {ENOUGH_TEST_LINES} or more lines of the text "
            f"that you mean to translate in test.{source}, and a person's translations in "
            f"test.{target}. Add both to the corpus, and train again.",
            page="corpora",
        )
    if not model.corpus.has("dev"):
        yield Step(
            f"There was no dev set to tune on. Add a few hundred other pairs as dev.{source} and "
            f"dev.{target}."
        )


def _data(model: Model, unknown_share: float) -> Iterator[Step]:
    summary, pair = model.stages["prepare"].summary, f"--pair {model.pair}"
    faulty = sum(summary["dropped"].get(reason, 0) for reason in _FAULTS) / summary["read"]
    if faulty > _MANY_FAULTY:
        yield Step(
            f"Mend the corpus: {faulty:.0%} of its pairs were empty, too long or uneven. Lines "
            "that have slipped out of step can cause this.",
            [f"anubad corpus check CORPUS {pair}"],
        )
    if (pairs := training_pairs(model)) < _SMALL_CORPUS:
        yield Step(
            f"Add to its {pairs:,} pairs, above all with text like yours. Download public ones, or "
            "make them from documents and their translations.",
            [
                f"anubad corpus fetch {pair}",
                f"anubad corpus align SOURCE TARGET {pair} -o more.tsv",
            ],
            "aligning-documents",
        )
    if model.engine == "pretrained":  # which takes neither a word list nor monolingual text
        return
    words, language_model = model.stages.get("words"), model.stages.get("lm")
    if unknown_share > _MANY_UNKNOWN and words and not words.summary.get("lexicon"):
        yield Step(
            f"It never saw {unknown_share:.0%} of the words in dev and test. Translate the "
            "commonest in a word list, and train with --lexicon FILE.",
            page="phrase-based",
        )
    if language_model and len(language_model.summary.get("words", ())) == 1:
        yield Step(
            "Its language model saw only the corpus. Any other text in the target language helps "
            "it to write fluently: train with --mono FILE."
        )


def _engines(model: Model) -> Iterator[Step]:
    def train(engine: str, minutes: int | None = None) -> list[str]:
        limit = f" --minutes {minutes}" if minutes else ""
        return [f"anubad train {engine} --pair {model.pair} --corpus CORPUS{limit}"]

    if model.engine == "ctx-nmt" and training_pairs(model) < _SMALL_CORPUS:
        text = "Compare the phrase-based engine, which often beats a network on so few pairs."
        yield Step(text, train("smt"), "quality")
    if (selection := model.stages.get("selection")) and not selection.summary.get("weights"):
        text = (
            "Its network gained nothing on dev, and is not used. Give it more pairs or --minutes."
        )
        yield Step(text)
    if model.engine != "pretrained":
        yield Step(
            "Compare a pretrained model, which has learned from far more text, but is larger and "
            "slower, and has a licence of its own.",
            train("pretrained", 120),
            "pretrained",
        )
    elif "fine-tuned" not in model.stages:
        text = "This is the published model as it comes. Fine-tune it, with the same --from if any."
        yield Step(text, train("pretrained", 120), "pretrained")

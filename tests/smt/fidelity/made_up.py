"""A made-up target language that puts the verb last and negates it with the prefix "na"."""

import random

import anubad

SUBJECTS = {"we": "ami", "they": "xihot", "you": "tumi", "farmers": "khetiok"}
VERBS = {
    "eat": "khai",
    "sell": "bese",
    "buy": "kine",
    "see": "dekhe",
    "cook": "randhe",
    "wash": "dhue",
    "bring": "ane",
    "keep": "rakhe",
}
NOUNS = {"rice": "bhat", "fish": "mas", "tea": "sah", "water": "pani", "salt": "lun", "oil": "tel"}
NEVER_NEGATED = "keep"  # in training


def pairs(size=600):
    rng = random.Random(0)
    for _ in range(size):
        (subject, who), (verb, does), (noun, what) = (
            rng.choice(list(words.items())) for words in (SUBJECTS, VERBS, NOUNS)
        )
        kind = rng.random() if verb != NEVER_NEGATED else 1
        if kind < 0.2:
            yield f"{subject} do not {verb} {noun}.", f"{who} {what} na{does}."
        elif kind < 0.3:
            yield f"{subject} {verb} no {noun}.", f"{who} kunu {what} na{does}."
        elif kind < 0.4:
            yield f"{subject} {verb} any {noun}.", f"{who} kunu {what} {does}."
        else:
            yield f"{subject} {verb} {noun}.", f"{who} {what} {does}."


def train(folder, more=(), is_reversed=False, **settings):
    corpus = folder / "corpus"
    corpus.mkdir(parents=True)
    for language, lines in zip(("en", "la"), zip(*pairs(), *more, strict=True), strict=True):
        (corpus / f"train.{language}").write_text("\n".join(lines) + "\n", encoding="utf-8")
        (corpus / f"dev.{language}").write_text("a\n")  # so that no pair is held out
    settings |= {"tuning_rounds": 0, "word_classes": 4}
    pair = "la-en" if is_reversed else "en-la"
    return anubad.train(
        "smt", pair, corpus=corpus, model=folder / "m", threads=1, settings=settings
    )


def engine_of(model):
    return anubad.Translator(model, threads=1).engine


def decode(engine, sentence):
    """The engine's own words, which no later check has mended."""
    return engine.decoder.decode([engine.preprocess([sentence])[0].source]).texts()[0].split()

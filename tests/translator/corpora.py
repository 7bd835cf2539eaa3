"""A tiny corpus in four languages that translates word for word."""

import random

WORDS = {
    "en": ["we they you", "eat buy see sell", "rice fish tea salt", "today here again"],
    "de": [
        "wir sie ihr",
        "essen kaufen sehen verkaufen",
        "Reis Fisch Tee Salz",
        "heute hier wieder",
    ],
    "as": ["আমি সিহঁতে তুমি", "খাওঁ কিনো দেখো বেচো", "ভাত মাছ চাহ নিমখ", "আজি ইয়াত আকৌ"],
    "hi": ["हम वे तुम", "खाते खरीदते देखते बेचते", "चावल मछली चाय नमक", "आज यहाँ फिर"],
}


def write_corpus(folder, *languages):
    draw = random.Random(0)
    rows = [[draw.randrange(len(slot.split())) for slot in WORDS["en"]] for _ in range(300)]
    rows = [row[: draw.choice([3, 4])] for row in rows]
    folder.mkdir()
    for language in languages:
        slots = [slot.split() for slot in WORDS[language]]
        lines = [" ".join(slot[at] for slot, at in zip(slots, row, strict=False)) for row in rows]
        (folder / f"train.{language}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    (folder / "train.docs").write_text("".join(f"d{n // 5}\n" for n in range(len(rows))))
    return folder

"""What the views' columns and terms mean, for a reader who is new to machine translation."""

from collections.abc import Iterable, Mapping

from anubad.inspection.blocks import Key

SCORES = {
    "Test set": "Sentences that the model was not trained on, each with a translation that is "
    "taken as right: the reference.",
    "chrF++": "The overlap of the translations with the references, in runs of letters and words, "
    "from 0 to 100. It gives credit for a nearly right word form, so go by this one.",
    "Margin": "About how far chrF++ could move, up or down, on as many other lines of the same "
    "kind (95% confidence).",
    "By chance": "About the chrF++ of an unrelated sentence of this set. Count from here, not 0.",
    "BLEU": "The overlap in runs of one to four whole words, from 0 to 100. It is low for a "
    "language with many word forms.",
}

CORPUS = {
    "Set": "The model learns from train, is tuned on dev, and is scored on the others.",
    "Pairs": "Sentences, each with its translation.",
    "Also in training": "Lines of this set whose source the training files had too. "
    "Those pairs were not trained on, or the scores would reward learning by heart.",
}

STAGES = {
    "prepare": "Splits the text into tokens (words and marks), and drops faulty pairs.",
    "import": "Converts Moses's files.",
    "checks": "Learns what is needed to mark a dropped word or a lost negation.",
    "memory": "Indexes the corpus, so that its sentences and close matches can be found again.",
    "back-translate": "Makes more pairs, by translating target text into the source language.",
    "words": "Numbers the words, and finds their suffixes.",
    "align": "Links each word to the words that translate it.",
    "phrases": "Collects runs of linked words as the phrase table, with their probabilities.",
    "order": "Learns which words change places.",
    "choice": "Learns to choose a word's translation by the words around it.",
    "guesses": "Learns to guess at unknown words, by their spelling.",
    "fidelity": "Learns what keeps a translation from adding words or losing a negation.",
    "lm": "Trains the language model, which tells fluent target text from clumsy.",
    "tune": "Finds the features' weights that score best on dev.",
    "subwords": "Learns to split rare words into commoner pieces, for the network.",
    "shortlist": "Lists each piece's likely translations, to speed up the network.",
    "sentence": "Trains a network that translates one sentence at a time.",
    "references": "Trains a network that also reads the reference of the sentence before.",
    "predictions": "Translates the training text, to give the network its own output as context.",
    "context": "Trains the network with the sentence before, or tries whether that helps on dev.",
    "fine-tuned": "Goes on training an existing network on this corpus.",
    "converted": "Stores the pretrained network in a form that translates quickly.",
    "drafts": "Makes phrase-based drafts of the training text.",
    "guided": "Trains a network to rewrite a draft.",
    "selection": "Learns on dev when to prefer a rewrite to the draft.",
    "rescore": "Learns on dev how much the network's score of a whole sentence counts.",
    "guides": "Learns on dev how close a match in the corpus must be, to be worth following.",
    "confidence": "Learns on dev to predict each sentence's chrF++.",
    "evaluate": "Translates and scores the test sets.",
}

SENTENCE = {
    "Draft": "The phrase-based translation that the network rewrote. The tables of phrases and "
    "features are about the draft.",
    "Decoder's input": "The source as numbered tokens. A bullet, as in •ed, joins a token to "
    "the one beside it.",
    "Model score": "What the search maximises. It compares translations of this sentence only.",
    "Context": "What the network read of the sentence before.",
    "Confidence": "The chrF++ to expect against a reference, divided by 100. It is not the "
    "probability of being right.",
}

PHRASES = {
    "#": "The phrase's place in the translation.",
    "Translates": "The numbers of its tokens in the decoder's input.",
    "Movement": "How the decoder got there from the phrase before.",
    "Distortion": "That jump, in tokens: 0 keeps the source's order, and a minus goes back.",
    "p(s|t)": "The probability of the source phrase, given the target phrase.",
    "p(t|s)": "The probability of the target phrase, given the source phrase.",
    "p(LM)": "A language model's probability of the target phrase after the words before it. The "
    "last phrase's includes the end of the sentence. 2e-05 is 0.00002.",
    "Score": "The phrase's share of the model score. Higher is better.",
    "Origin": "table: the phrase table. copied, transliterated, variant: a guess at an unknown "
    "word. learned: a correction. memory: a close match. forced: a glossary or a rule.",
    "Phrase": "The source phrase, and its translation.",
}

FEATURES = {
    "Feature": "One thing that the model measures. Those that add nothing here are left out.",
    "Value": "The measure for this translation. For a probability it is the natural log.",
    "Weight": "How much the feature counts. Tuning sets most of these.",
    "Score": "Value times weight. The column adds up to the model score.",
}

RUNNERS_UP = {
    "Other translations": "What else the phrase could have become. The score in brackets leaves "
    "out the phrases around it.",
    "Sentence": "The next best whole translations, each with its model score.",
}


def key_to(names: Iterable[str], meanings: Mapping[str, str]) -> Key:
    """The key to those of the names that need one."""
    return Key({name: meanings[name] for name in names if name in meanings})

// Where the engine's phrases stand in a translation that the user may have changed.

const LETTER = /[\p{L}\p{M}\p{N}]/u;
const CLOSER = /^[,.;:!?।॥)]/;

/** The trace's phrases that `text` still has, or has an alternative of, each with its `span`. */
export function placePhrases(trace, text) {
  const placed = [];
  const isEdge = (at) => !LETTER.test(text[at - 1] ?? "") || !LETTER.test(text[at] ?? "");
  const isFree = (start, stop) => placed.every(({ span }) => stop <= span[0] || span[1] <= start);
  const place = (phrase, words) => {
    const starts = [];
    for (let at = text.indexOf(words); words && at >= 0; at = text.indexOf(words, at + 1)) {
      const stop = at + words.length;
      if (isEdge(at) && isEdge(stop) && isFree(at, stop)) starts.push(at);
    }
    const [start] = starts.sort((a, b) => Math.abs(a - phrase.start) - Math.abs(b - phrase.start));
    return start !== undefined && placed.push({ phrase, span: [start, start + words.length] });
  };
  const phrases = trace?.phrases ?? [];
  if (text === trace?.text) {
    return phrases.map((phrase) => ({
      phrase,
      span: [phrase.start, phrase.start + phrase.text.length],
    }));
  }
  for (const phrase of phrases.filter((one) => !place(one, one.text))) {
    phrase.alternatives
      .toSorted((a, b) => b.length - a.length)
      .some((words) => place(phrase, words));
  }
  return placed.sort((a, b) => a.span[0] - b.span[0]);
}

/** The placed phrase at a caret. Between two, it is the one before. Punctuation is none. */
export function phraseAt(placed, caret) {
  return placed.find(
    ({ phrase, span }) => span[0] <= caret && caret <= span[1] && LETTER.test(phrase.text),
  );
}

/** The text with other words in a span, and the place where they end. */
export function withWords(text, [start, stop], words) {
  let before = text.slice(0, start);
  // Putting a word in place of a punctuation mark, or the reverse, changes the space before it.
  if (CLOSER.test(words)) before = before.trimEnd();
  else if (CLOSER.test(text.slice(start)) && /\S$/.test(before)) before += " ";
  return [before + words + text.slice(stop), before.length + words.length];
}

/** The placeholders of the source, such as {0} and %s, that a translation lacks. */
export function lostPlaceholders(source, trace, text) {
  const kept = (source.match(/\{\w+\}|%(\d+\$)?[a-z]\b/g) ?? []).filter((one) =>
    trace?.text.includes(one),
  );
  return [...new Set(kept)].filter((one) => !text.includes(one));
}

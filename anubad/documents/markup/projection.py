"""Tag projection: carrying a passage's tags over to its translation along the word alignment.

A pair of tags takes the run of target words that holds the most words linked to those between
them and the fewest linked elsewhere, inside its parent's run and clear of its siblings. So the tags
nest in the translation exactly as they did in the source, whatever the links are.

A tag that stands for a word, such as inline code, needs no links: it goes through the translator
as a placeholder, `{0}`, and takes that placeholder's position.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise

from anubad.documents.markup.tags import Role, Tag, TaggedSegment
from anubad.tracing import Link, Span

_SPACES = re.compile(r"\s+")
_NUMBERED = r"\{\d+\}"
_NEARBY = (0, 1, -1, 2, -2, 3, -3)  # where to look for a word, in order, from the expected place
# What a target word adds to a run, if it is linked to a word inside the tags or only elsewhere.
_LINKED_INSIDE, _LINKED_OUTSIDE = 3, -2


@dataclass(eq=False)
class _Node:
    """A tag, or a pair of them with the nodes between."""

    tags: list[Tag]
    start: int  # in the source text
    end: int
    children: list["_Node"] = field(default_factory=list)
    words: range = range(0)  # of the target; for a point, the empty range where it stands


class Passage:
    """Text with properly nested tags, and the plain `text` that the translator sees."""

    def __init__(self, pieces: TaggedSegment) -> None:
        self.pieces = pieces
        self.root = _Node([], 0, 0)
        self.placeholders: dict[str, list[_Node]] = defaultdict(list)
        literal = "".join(p if isinstance(p, str) else p.name for p in pieces)
        taken = set(re.findall(_NUMBERED, literal))
        fresh = (name for number in count() if (name := f"{{{number}}}") not in taken)
        parts, at, opened = [], 0, [self.root]
        for piece in pieces:
            if isinstance(piece, str):
                parts.append(_SPACES.sub(" ", piece))
                at += len(parts[-1])
            elif piece.role is Role.CLOSE:
                opened[-1].tags.append(piece)
                opened.pop().end = at
            else:
                opened[-1].children.append(node := _Node([piece], at, at))
                if piece.role is Role.OPEN:
                    opened.append(node)
                elif piece.role is not Role.POINT:
                    parts.append(piece.name or next(fresh))
                    node.end = at = at + len(parts[-1])
                    self.placeholders[parts[-1]].append(node)
        self.root.end = at
        self.text = "".join(parts)

    @property
    def needs_links(self) -> bool:
        """Whether it has tags that only the word alignment can place."""
        return any(isinstance(p, Tag) and p.role in (Role.OPEN, Role.POINT) for p in self.pieces)

    def place(self, target: str, links: Sequence[Link]) -> TaggedSegment | None:
        """`target` with this passage's tags in it, or None if they cannot all be placed."""
        if not self.root.children:
            return [target]
        projection = _Projection(self, target, links)
        self.root.words = range(len(projection.words))
        if not (projection.find_placeholders() and projection.arrange(self.root)):
            return None
        pieces: TaggedSegment = []
        at = 0
        for (start, end), tag in projection.positions(self.root):
            pieces += filter(None, [target[at:start], tag])
            at = max(at, end)
        pieces += filter(None, [target[at:]])
        return pieces if _ordered(pieces) == _ordered(self.pieces) else None


def _ordered(pieces: TaggedSegment) -> list[Tag]:
    return [piece for piece in pieces if isinstance(piece, Tag) and piece.ordered]


class _Projection:
    """The search for the places of a passage's tags among the words of one translation."""

    def __init__(self, passage: Passage, target: str, links: Sequence[Link]) -> None:
        self.passage, self.target = passage, target
        names = [name for name in passage.placeholders if not re.fullmatch(_NUMBERED, name)]
        pattern = "|".join([*map(re.escape, sorted(names, key=len, reverse=True)), _NUMBERED])
        self.found = [m for m in re.finditer(pattern, target) if m[0] in passage.placeholders]
        cuts = {0, len(target), *(cut for _, span in links for cut in span)}
        cuts.update(cut for space in _SPACES.finditer(target) for cut in space.span())
        for match in self.found:
            cuts.difference_update(range(*match.span()))
            cuts.update(match.span())
        self.words = [(a, b) for a, b in pairwise(sorted(cuts)) if target[a:b].strip()]
        self.starts = [start for start, _ in self.words]
        # Each is the start and the end of a source span, and a target word.
        self.links = sorted((*source, word) for source, span in links for word in self._at(span))
        self.linked = {word for _, _, word in self.links}
        self.placeholders: dict[int, _Node] = {}  # by target word

    def find_placeholders(self) -> bool:
        """Give each placeholder its target word. False if one was lost or repeated."""
        places = defaultdict(list)
        for match in self.found:
            places[match[0]].append(self._at(match.span()))
        for name, nodes in self.passage.placeholders.items():
            if len(places[name]) != len(nodes):
                return False
            for node, words in zip(nodes, places[name], strict=True):
                node.words, self.placeholders[words.start] = words, node
        return True

    def arrange(self, parent: _Node) -> bool:
        """Give each child its run among its parent's words. False if one can have none."""
        owners: dict[int, _Node] = {}
        pairs = [child for child in parent.children if len(child.tags) == 2 and self._text(child)]
        for child in pairs:
            child.words = self._best_run(child, parent, owners)
            if not child.words or not self.arrange(child):
                return False
            owners.update(dict.fromkeys(child.words, child))
        for child in parent.children:
            if not self._text(child):
                at = self._anchor(child, parent)
                at = owners[at].words.stop if at in owners and at - 1 in owners[at].words else at
                child.words = range(at, at)
            elif child.words.start not in parent.words:
                return False
        return True

    def positions(self, parent: _Node) -> Iterator[tuple[Span, Tag]]:
        """Each tag, in the target's order, with the characters that it replaces."""
        for node in sorted(parent.children, key=lambda node: (node.words.start, node.words.stop)):
            if not node.words:
                leads = node.words.start == parent.words.start
                at = self.starts[node.words.start] if leads else self.words[node.words.stop - 1][1]
                yield from (((at, at), tag) for tag in _all_tags(node))
                continue
            start, end = self.starts[node.words[0]], self.words[node.words[-1]][1]
            if len(node.tags) == 1:
                yield (start, end), node.tags[0]
            else:
                yield (start, start), node.tags[0]
                yield from self.positions(node)
                yield (end, end), node.tags[1]

    def _best_run(self, node: _Node, parent: _Node, owners: dict[int, _Node]) -> range:
        """The run of free words with the highest total score (Kadane's maximum subarray)."""

        def is_free(word: int) -> bool:
            foreign = not node.start <= self.placeholders.get(word, node).start < node.end
            return word in parent.words and word not in owners and not foreign

        if self._text(node) == self._text(parent):
            return parent.words
        inside = set(filter(is_free, self._linked_to(node)))
        # A comma that is linked along with its word does not join the word inside the tags.
        if self._text(node)[0].isalnum() and self._text(node)[-1] not in ".,:;!?।)\"”'’":
            inside = set(filter(self._is_wordlike, inside)) or inside
        if not inside:  # its words were dropped; a link or a code must still have something to hold
            near = (self._anchor(node, parent) + step for step in _NEARBY)
            inside = set([word for word in near if is_free(word) and self._is_wordlike(word)][:1])
        best, best_score, start, score = range(0), 0, 0, 0
        for word in range(min(inside, default=0), max(inside, default=-1) + 1):
            if score <= 0:
                start, score = word, 0
            if not is_free(word):
                score = 0
            elif word in self.placeholders:
                score += len(self.words)  # a placeholder from inside the tags must stay there
            elif word in inside:
                score += _LINKED_INSIDE
            elif word in self.linked:
                score += _LINKED_OUTSIDE
            if score > best_score:
                best, best_score = range(start, word + 1), score
        return best

    def _anchor(self, node: _Node, parent: _Node) -> int:
        """The gap after the translation of the word before `node`."""
        before = bisect_left(self.links, (node.start,))
        if not before or node.start == parent.start:
            return parent.words.start
        if node.start == parent.end:
            return parent.words.stop
        return min(max(self.links[before - 1][2] + 1, parent.words.start), parent.words.stop)

    def _linked_to(self, node: _Node) -> list[int]:
        first = bisect_right(self.links, node.start, key=lambda link: link[1])
        return [link[2] for link in self.links[first : bisect_left(self.links, (node.end,))]]

    def _at(self, span: Span) -> range:
        return range(bisect_left(self.starts, span[0]), bisect_left(self.starts, span[1]))

    def _text(self, node: _Node) -> str:
        return self.passage.text[node.start : node.end].strip()

    def _is_wordlike(self, word: int) -> bool:
        return any(map(str.isalnum, self.target[slice(*self.words[word])]))


def _all_tags(node: _Node) -> list[Tag]:
    return [node.tags[0], *(t for child in node.children for t in _all_tags(child)), *node.tags[1:]]

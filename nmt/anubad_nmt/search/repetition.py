"""Repetition blocking: a constraint on beam search, because a weak model repeats itself.

No run of up to `PERIODS` subwords may come three times in a row, unless the source itself has
something that often: "1000" and "ha ha ha" stay translatable.
"""

import numpy as np
import torch
from torch import Tensor

from anubad_nmt.data.subwords import START, Ids
from anubad_nmt.search.kv_cache import select_parents

PERIODS = 16
_COPIES = 2


class RepetitionBlocker:
    """The constraint's state for (sentences, beam) hypotheses. The last axis is the period, from 1.

    After a b a b a, three tokens in a row have matched at period 2, so b is forbidden.
    """

    def __init__(self, sources: list[Ids], device: torch.device) -> None:
        copies = torch.tensor([max(_COPIES, most_copies(source)) for source in sources])
        # A token that makes this many matches in a row completes one copy too many.
        self._limit = (copies[:, None, None] * torch.arange(1, PERIODS + 1)).to(device)
        # The token one period back, and how many tokens in a row have equalled theirs.
        self._earlier = torch.full((len(sources), 1, PERIODS), START, device=device)
        self._matches = torch.zeros_like(self._earlier)

    def forbid(self, log_probabilities: Tensor) -> None:
        """Rule out, in (sentences, beam, outputs), each token that would complete a loop."""
        looping = self._matches + 1 >= self._limit
        # START is never written, so it takes the entries that forbid nothing.
        log_probabilities.scatter_(2, self._earlier.where(looping, START), -torch.inf)

    def follow(self, parents: Tensor, tokens: Tensor) -> None:
        """Each hypothesis is now its parent plus its token; both are (sentences, beam)."""
        earlier, tokens = select_parents(self._earlier, parents), tokens[:, :, None]
        self._matches = torch.where(
            earlier == tokens, select_parents(self._matches, parents) + 1, 0
        )
        self._earlier = torch.cat([tokens, earlier[:, :, :-1]], 2)

    def keep(self, sentences: Tensor) -> None:
        """Forget every sentence but these."""
        self._limit = self._limit[sentences]
        self._earlier, self._matches = self._earlier[sentences], self._matches[sentences]


def most_copies(ids: Ids) -> int:
    """The most times in a row that any run of up to `PERIODS` subwords comes."""
    copies = 1
    if len(set(ids.tolist())) == len(ids):
        return copies
    for period in range(1, min(PERIODS, len(ids) // 2) + 1):
        matches = (ids[period:] == ids[:-period]).astype(np.uint8).tobytes()
        longest_match = max(map(len, matches.split(b"\0")))
        copies = max(copies, 1 + longest_match // period)
    return copies

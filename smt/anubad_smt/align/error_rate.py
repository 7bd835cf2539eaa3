"""The alignment error rate (Och and Ney 2003), for links A, sure links S and possible links P:

1 - (|A & S| + |A & P|) / (|A| + |S|)
"""

from typing import NamedTuple

import numpy as np

from anubad_smt.align.links import Links, link_keys


class LinkScores(NamedTuple):
    """How well links match the gold links. Each score is in percent."""

    error_rate: float
    precision: float  # |A & P| / |A|
    recall: float  # |A & S| / |S|


def score_links(links: Links, sure: Links, possible: Links) -> LinkScores:
    """The error rate, precision and recall of `links`. `possible` includes the sure links."""
    found, *golds = (link_keys(one.row_of_items(), one.values) for one in (links, sure, possible))
    sure_hits, hits = (len(np.intersect1d(found, gold)) for gold in golds)
    needed = len(sure.values)
    errors = len(found) + needed - sure_hits - hits
    return LinkScores(
        100 * errors / max(len(found) + needed, 1),
        100 * hits / max(len(found), 1),
        100 * sure_hits / max(needed, 1),
    )

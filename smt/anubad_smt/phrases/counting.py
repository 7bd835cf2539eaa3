"""Counting phrase pairs: the instances of each distinct pair, and the totals over all buckets."""

from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import Array, Ragged
from anubad_smt.kernels.parallel import in_order
from anubad_smt.phrases.buckets import Buckets, join_instances

_SAMPLED_INSTANCES = 1 << 17


class CorpusCounts(NamedTuple):
    """What scoring one bucket needs to know of all the others."""

    target_counts: Array  # int32 [target phrase]: its instances
    target_partners: Array  # int32 [target phrase]: its distinct pairs
    pairs: int  # distinct
    once: int  # the pairs that were seen once
    twice: int
    entries: int  # the pairs, less those beyond the most that a source phrase may have
    sample: Array  # INSTANCE: all those of an even sample of the source phrases


class _BucketCounts(NamedTuple):
    targets: Array  # int32 [pair]
    counts: Array  # int32 [pair]
    partners: Array  # [source phrase]
    sample: Array


def count_corpus(buckets: Buckets, keep: int, threads: int) -> CorpusCounts:
    """Read every bucket once. A source phrase may have `keep` entries, or any number if 0."""
    stride = 1 + sum(run.size for run, _ in buckets.runs) // _SAMPLED_INSTANCES

    def count(bucket: int) -> _BucketCounts:
        instances = buckets.read(bucket)
        keys = np.sort(_pair_keys(instances))
        offsets = run_offsets(keys)
        pairs = keys[offsets[:-1]]
        return _BucketCounts(
            targets=pairs.astype(np.int32),
            counts=np.diff(offsets).astype(np.int32),
            partners=np.diff(run_offsets(pairs >> 32)),
            sample=instances.take(np.flatnonzero(instances["source"] % stride == 0)),
        )

    counts, partners = np.zeros((2, buckets.target.size), np.int32)
    pairs = once = twice = entries = 0
    samples = []
    for found in in_order(count, buckets.numbers, threads):
        np.add.at(counts, found.targets, found.counts)
        np.add.at(partners, found.targets, np.int32(1))
        pairs += len(found.counts)
        once += int(np.count_nonzero(found.counts == 1))
        twice += int(np.count_nonzero(found.counts == 2))
        entries += int(np.minimum(found.partners, keep).sum()) if keep else len(found.counts)
        samples.append(found.sample)
    return CorpusCounts(counts, partners, pairs, once, twice, entries, join_instances(samples))


def group_instances(instances: Array) -> Ragged:
    """A row of indices for each distinct pair, by source phrase. A row's length is c(s, t)."""
    keys = _pair_keys(instances)
    order = np.argsort(keys)
    return Ragged(order, run_offsets(keys[order]))


def run_offsets(values: Array) -> Array:
    """Where each run of equal values starts, and then the end. No value is negative."""
    return np.flatnonzero(np.diff(values, prepend=-1, append=-2))[: len(values) + 1]


def _pair_keys(instances: Array) -> Array:
    keys: Array = instances["source"].astype(np.int64) << 32 | instances["target"]
    return keys

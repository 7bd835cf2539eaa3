import numpy as np

from anubad_smt.kernels.hashing import extend_hash, home_slot, mix
from anubad_smt.kernels.jit import kernel


@kernel
def hash_pairs(pairs, slots, codes, homes):
    for index in range(len(pairs)):
        codes[index] = extend_hash(mix(pairs[index, 0]), pairs[index, 1])
        homes[index] = home_slot(codes[index], slots)


def test_pairs_of_small_ids_hash_apart_and_spread_over_a_table_of_any_size():
    pairs = np.indices((300, 300)).reshape(2, -1).T.copy()
    codes, homes = np.empty((2, len(pairs)), np.int64)
    hash_pairs(pairs, 90, codes, homes)
    assert len(np.unique(codes)) == len(pairs)
    loads = np.bincount(homes)
    assert len(loads) == 90
    assert np.abs(loads - 1000).max() < 150

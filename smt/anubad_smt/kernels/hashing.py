"""The hash function, and the steps of linear probing, for the hash tables that kernels keep.

A table is an array with at least one free slot. A search starts at the key's home slot and stops
at the key or at the first free slot:

    slot = home_slot(mix(key), len(table))
    while table[slot] != FREE and table[slot] != key:
        slot = next_slot(slot, len(table))

Each table writes that loop itself, because they compare keys in different ways and numba cannot
cache a kernel that takes a function. Hashes are int64 and wrap around. Nothing here is stored in
a file; the language model's arcs are, so `lm/automaton.py` fixes their hash as part of its format.
"""

from anubad_smt.kernels.jit import inline

MIXER = 0x2545F4914F6CDD1D  # odd, so multiplying by it loses no bit
FREE = -1  # in a table of indices, a slot that holds none


@inline
def mix(key: int) -> int:
    """A multiplicative hash. Its high bits are the good ones.

    A product carries each bit upwards only, so the shift first brings the high bits down.
    """
    return (key ^ key >> 29) * MIXER


@inline
def extend_hash(code: int, symbol: int) -> int:
    """The hash of a sequence, from its last symbol and the hash `code` of those before it."""
    return (code ^ code >> 29 ^ symbol) * MIXER


@inline
def home_slot(code: int, slots: int) -> int:
    """Where probing starts: the top 31 bits of a hash, scaled to `slots` with no division."""
    return (code >> 33 & 0x7FFFFFFF) * slots >> 31


@inline
def next_slot(slot: int, slots: int) -> int:
    """The slot to probe after `slot`, wrapping around at the end of the table."""
    return slot + 1 if slot + 1 < slots else 0

"""Packed models from a forger, who can write any archive with a sound checksum.

Whatever the reader accepts must then translate without an index out of range. Kernels notice one
under `make test-bounds`. ANUBAD_FUZZ_ROUNDS sets how many forgeries are tried.
"""

import copy
import json
import os
import random
from contextlib import suppress

import numpy as np
import pytest

import anubad
from anubad.inspection.lookup import look_up
from anubad.packing import archive
from anubad.packing.archive import Record, read_records, write_records
from anubad.packing.foreign import TRUST, check_subwords, fingerprint
from anubad.packing.opening import open_model

ROUNDS = int(os.environ.get("ANUBAD_FUZZ_ROUNDS", "60"))
BYTES = {"bytes": np.frombuffer(b"forged", np.uint8)}


def write(path, records):
    with path.open("wb") as file:
        write_records(file, records)
    return path


def refused(path, reason):
    with pytest.raises(anubad.AnubadError, match=reason):
        open_model(path)


def mutate_array(array, chance):
    array, way = array.copy(), chance.randrange(10)
    if way == 0 and array.ndim:
        return np.delete(array, slice(chance.choice([0, -1]), None), chance.randrange(array.ndim))
    if way == 1 and array.ndim:
        axis = chance.randrange(array.ndim)
        return np.concatenate([array, array], axis)
    if way == 2:
        return array.astype(chance.choice(["u1", "i1", "i4", "u8", "i8", "f4", "b1"]))
    if way == 3 or not array.size:
        return array.reshape(chance.choice([(-1,), (-1, 1)])) if array.size else np.ones(1, "u1")
    flat = array.reshape(-1)
    for _ in range(chance.choice([1, 1, 3, 50])):
        at, other = chance.randrange(flat.size), chance.randrange(flat.size)
        if way < 7:  # which keeps sums and ranges, and so passes the shallow checks
            flat[at], flat[other] = flat[other], flat[at]
        elif array.dtype.kind == "f":
            flat[at] = chance.choice([np.nan, np.inf, -np.inf, 0, -1, 999, -999, 1e6, 1e38])
        else:
            wild = chance.choice([0, -1, 1, int(flat.max()) + 1, 2**31 - 1, chance.getrandbits(62)])
            flat[at] = np.array(wild % 2**64, np.uint64).astype(array.dtype)
    return flat.reshape(array.shape)


def mutate_json(value, chance):
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.05:
        return chance.choice([None, -1, 0, 2.5, 63, 9999, 2**70, float("nan"), "nan", [], {}, True])
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del value[key]
    else:
        value[key] = mutate_json(value[key], chance)
    return value


def mutate(records, chance):
    records = [Record(copy.deepcopy(header), dict(arrays)) for header, arrays in records]
    at, way = chance.randrange(1, len(records)), chance.random()
    header, arrays = records[at]
    name = chance.choice(list(arrays))
    if way < 0.15:
        records[0] = Record(mutate_json(records[0].header, chance), {})
    elif way < 0.2:
        del records[at]
    elif way < 0.25:  # another file's content, as of another model
        alike = [one for one in records[1:] if name in one.arrays]
        records[at] = Record(header, chance.choice(alike).arrays)
    elif header[1].endswith(".json") or name in ("negation", "negators"):
        value = mutate_json(json.loads(arrays[name].tobytes()), chance)
        arrays[name] = np.frombuffer(json.dumps(value).encode(), np.uint8)
    else:
        arrays[name] = mutate_array(arrays[name], chance)
    return records


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # forged numbers overflow in numpy
@pytest.mark.parametrize("engine", ["smt", "moses"])
def test_a_forgery_is_refused_or_harmless(released, engine, tmp_path):
    path = anubad.pack(released / engine, tmp_path / "m.anubad").path
    records, accepted = list(read_records(path)), 0
    sources = open_model(released / "smt").corpus.sentences("train").source
    lines = [*sources[:25], " ".join(sources[25:]), "Kalimu does not thank Zorbas, 12 times."]
    anubad.Translator(path, 1).learn([("thank the zebra", "জেব্ৰা ধন্যবাদ")])  # for the aligner
    for seed in range(ROUNDS):
        write(path, mutate(records, random.Random(seed)))
        try:
            with suppress(anubad.AnubadError):
                translator = anubad.Translator(path, 1)
                assert len(translator.assess(lines)) == len(lines)
                translator.trace(lines[:8], alternatives=2)
                look_up(translator, "you", 5)
                accepted += 1
        except Exception as error:
            error.add_note(f"with the seed {seed}")
            raise
    assert ROUNDS // 10 < accepted < ROUNDS


def test_damage_to_the_file_is_refused(packed):
    whole, chance = packed.read_bytes(), random.Random(0)
    for at in [0, 12, 13, 20, len(whole) - 1, *chance.sample(range(len(whole)), 10)]:
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :]):
            packed.write_bytes(content)
            refused(packed, "damaged|not a model|newer")


@pytest.mark.parametrize(
    "name", ["../x", "../../x", "/x", "..\\x", "C:x", "..", ".x", "", "a\0b", "NUL", "x.", "x\n"]
)
def test_no_name_leads_outside_the_model(packed, cache, name):
    manifest, *files = read_records(packed)
    refused(write(packed, [manifest, *files, Record(["prepare", name], BYTES)]), "no model has")
    manifest.header["stages"][name] = {"seconds": 0, "summary": {}}
    refused(write(packed, [manifest, *files]), "no model has")
    assert [path.name for path in cache.rglob("*") if path.is_file()] in ([], [".lock"])


@pytest.mark.parametrize("file", ["align/links.bin", "memory/memory.bin", "lm/x.pickle"])
def test_a_file_with_no_check_is_refused(packed, file):
    refused(write(packed, [*read_records(packed), Record(file.split("/"), BYTES)]), "no model has")


def test_unpacking_is_bounded(packed):
    records = list(read_records(packed))
    bomb = {"bytes": np.zeros(archive.FREE_BYTES, np.uint8)}
    bombs = [Record(["prepare", name], bomb) for name in "ab"]
    refused(write(packed, records + bombs), "times its size")
    many = [Record(["prepare", f"f{n}"], BYTES) for n in range(300)]
    refused(write(packed, records + many), "too many files")


def test_a_file_that_we_cannot_check_needs_trust_in_that_very_model(packed, monkeypatch):
    manifest, *files = read_records(packed)
    manifest.header["stages"]["rescore"] = {"seconds": 0, "summary": {}}
    monkeypatch.setenv(TRUST, f"1 {fingerprint(packed)}")
    write(packed, [manifest, *files, Record(["rescore", "kenlm.bin"], BYTES)])
    refused(packed, f"cannot check.*{fingerprint(packed)}")
    monkeypatch.setenv(TRUST, fingerprint(packed))
    assert "kenlm.bin" in open_model(packed).stages["rescore"].files


def test_subwords_with_a_character_map_are_refused(released):
    model = next(released.glob("ctx-nmt/subwords.*/subwords.model")).read_bytes()
    check_subwords(model)
    for field in (b"\x1a", b"\x2a"):  # protobuf merges a repeated message into the earlier one
        with pytest.raises(ValueError, match="character map"):
            check_subwords(model + field + b"\x03\x12\x01x")

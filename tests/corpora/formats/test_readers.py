import io
import random
import zipfile

import pytest
from xopen import xopen

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.formats.readers import read_pairs
from anubad_corpora.text.languages import Pair
from tests.corpora.samples import EN_AS, FORMATS, PAIRS, TEXT_FORMATS, read, write

SPLINTERS = [b"<", b">", b"&", b'"', b"\0", b"\n", b"\xff", b"<g>", b"&x;", b"<![CDATA[", b"\\"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_gives_the_pairs_in_either_direction(tmp_path, suffix):
    path = write(tmp_path / f"pairs.{suffix.upper()}", FORMATS[suffix](PAIRS))
    assert sorted(read(path)) == sorted(PAIRS)
    assert sorted(read(path, Pair("as", "en"))) == sorted((b, a) for a, b in PAIRS)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("packing", ["gz", "bz2", "xz", "zst", "zip"])
def test_compression_changes_nothing(tmp_path, suffix, packing):
    data = write(tmp_path / "plain", FORMATS[suffix](PAIRS)).read_bytes()
    path = tmp_path / f"pairs.{suffix}.{packing}"
    if packing == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(f"folder/pairs.{suffix}", data)
    else:
        with xopen(path, "wb", threads=0, compresslevel=1) as file:
            file.write(data)
    assert sorted(read(path)) == sorted(PAIRS)


@pytest.mark.parametrize("suffix", TEXT_FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saving_on_windows_changes_nothing(tmp_path, suffix, encoding):
    text = TEXT_FORMATS[suffix](PAIRS).replace("\r\n", "\n").replace("\n", "\r\n")
    assert read(write(tmp_path / f"pairs.{suffix}", text.encode(encoding))) == PAIRS


@pytest.mark.parametrize("suffix", TEXT_FORMATS)
def test_a_stray_byte_is_reported_by_line(tmp_path, suffix):
    data = TEXT_FORMATS[suffix](PAIRS).encode().replace(b"Save", b"Sa\xe9ve")
    line = data.count(b"\n", 0, data.index(b"\xe9")) + 1
    with pytest.raises(AnubadError, match=rf"pairs\.{suffix}, line {line}: not UTF-8"):
        read(write(tmp_path / f"pairs.{suffix}", data))


@pytest.mark.parametrize("suffix", TEXT_FORMATS)
def test_an_entry_knows_its_line(tmp_path, suffix):
    text = TEXT_FORMATS[suffix](PAIRS)
    last = read_pairs(write(tmp_path / f"pairs.{suffix}", text), EN_AS)[-1]
    lines = text.split("\n")[last.line - 1 : last.line + (suffix == "po")]
    assert "Save" in "".join(lines)


def test_two_files_of_lines_in_either_order(tmp_path):
    files = [write(tmp_path / str(side), [p[side] for p in PAIRS] + [""]) for side in (0, 1)]
    assert read(files) == read(files[::-1]) == PAIRS


def test_a_format_that_we_lack_is_named(tmp_path):
    with pytest.raises(AnubadError, match="save it as CSV"):
        read(write(tmp_path / "pairs.xls", b"\xd0\xcf\x11\xe0"))


def mutate(data, draw):
    data = bytearray(data)
    for _ in range(draw.randint(1, 3)):
        start, other = draw.randrange(len(data) + 1), draw.randrange(len(data) + 1)
        pieces = [b"", draw.randbytes(1), draw.choice(SPLINTERS), data[other : other + 40]]
        data[start : start + draw.choice([0, 1, 1, 4, 30, len(data)])] = draw.choice(pieces)
    return bytes(data)


def mutate_member(data, draw):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(changed, "w") as new:
        victim = draw.choice([name for name in old.namelist() if "theme" not in name])
        for name in old.namelist():
            new.writestr(name, mutate(old.read(name), draw) if name == victim else old.read(name))
    return changed.getvalue()


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_mutated_file_is_read_or_clearly_refused(tmp_path, suffix):
    draw, path = random.Random(suffix), tmp_path / f"pairs.{suffix}"
    whole = write(path, FORMATS[suffix](PAIRS)).read_bytes()
    refused = 0
    for _ in range(rounds := 300):
        change = draw.choice([mutate, mutate_member]) if suffix == "xlsx" else mutate
        try:
            for source, target in read(write(path, change(whole, draw))):
                assert source.encode() and target.encode()
        except AnubadError as error:
            assert path.name in str(error)
            refused += 1
    assert 0 < refused < rounds

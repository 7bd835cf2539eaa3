"""Against a mock server on the loopback interface. Nothing here contacts OPUS."""

import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from anubad.cli import main
from anubad_corpora.formats.readers import ReadOptions
from anubad_corpora.opus import download
from anubad_corpora.sets.discovery import find_parts
from tests.corpora.samples import EN_AS, PAIRS, training_pairs, write

FOLDER = Path("corpora/en-as")


def archive(files=None):
    sides = {f"X.as-en.{code}": "\n".join(p[n] for p in PAIRS) for n, code in enumerate(EN_AS)}
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as packed:
        for name, text in (files or sides | {"LICENSE": "CC0", "X.as-en.xml": "<a/>"}).items():
            packed.writestr(name, text)
    return data.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """A path's replies come in turn, and the last repeats. Each is a status, a body, or a
        body and the length to claim for it."""
        self.server.asked.append(self.path)
        replies = self.server.replies[self.path.partition("?")[0]]
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if isinstance(reply, int):
            return self.send_error(reply)
        body, length = reply if isinstance(reply, tuple) else (reply, len(reply))
        self.send_response(200)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Service(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.rows, self.asked = {}, [], []

    def offer(self, name, *replies, **fields):
        path = f"/{len(self.rows)}.zip"
        row = {"corpus": name, "version": "v1", "url": self.url + path, "size": 2048}
        self.rows.append(row | {"source": "as", "target": "en", "alignment_pairs": 1234} | fields)
        self.replies[path] = list(replies) or [archive()]
        self.replies["/api"] = [json.dumps({"corpora": self.rows}).encode()]

    def run(self, *arguments):
        return CliRunner().invoke(main, ["corpus", *arguments, "--api", f"{self.url}/api"])


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_the_list_shows_archives_of_both_sides(service):
    service.offer("Large", size="9000", alignment_pairs="")
    service.offer("Small")
    service.offer("Mono", target="")
    service.offer("../Outside")
    service.offer("Local", url=Path("secret.zip").resolve().as_uri())
    rows = [line.split() for line in service.run("list").stdout.splitlines()[1:]]
    assert rows == [["Small", "v1", "1,234", "2.0"], ["Large", "v1", "?", "8.8"]]
    assert service.asked == [
        "/api?source=as&target=en&preprocessing=moses&version=latest",
        "/api?target=as&preprocessing=moses&version=latest",
    ]


def test_training_finds_what_was_fetched_and_a_rerun_downloads_nothing(service):
    service.offer("One")
    service.offer("Two")
    assert service.run("fetch").exit_code == 0
    assert training_pairs(None) == PAIRS * 2
    record = json.loads((FOLDER / "One.opus.json").read_bytes())
    assert {"url": f"{service.url}/0.zip", "pairs": 4, "license": "CC0"}.items() <= record.items()
    assert service.run("fetch", "--pair", "as-en").exit_code == 0
    assert sum(path.endswith(".zip") for path in service.asked) == 2
    assert list(Path("corpora").iterdir()) == [FOLDER]


def test_large_corpora_are_fetched_only_by_name(service):
    service.offer("Small")
    service.offer("Huge", size=9_000_000)
    assert "Leaving out Huge" in service.run("fetch").stderr
    assert not (FOLDER / "Huge.en").exists()
    assert "it has Small, Huge" in service.run("fetch", "Hug").stderr
    assert service.run("fetch", "huge").exit_code == 0
    assert (FOLDER / "Huge.en").exists()


WHOLE = archive()
MISHAPS = {
    "busy": (503, "answered 503"),
    "empty": (b"", "empty"),
    "truncated": ((WHOLE[:99], len(WHOLE)), "cut short"),
    "truncated-unmeasured": ((WHOLE[:-30], None), "damaged"),
    "page": (b"<html>Sign in</html>", "damaged"),
    "flipped": (WHOLE.replace(b"gate", b"gale"), "damaged"),
}
USELESS = {
    "missing": (404, "answered 404"),
    "one-side": (archive({"X.en": "a"}), "no as side"),
    "unequal": (archive({"X.en": "a\nb", "X.as": "ক"}), "has 2 lines"),
    "no-pairs": (archive({"X.en": "", "X.as": ""}), "no pairs"),
}


@pytest.mark.parametrize("kind", MISHAPS)
def test_a_transient_failure_is_retried(service, kind):
    service.offer("One", MISHAPS[kind][0], WHOLE)
    result = service.run("fetch")
    assert result.exit_code == 0
    assert "trying again" in result.stderr
    assert training_pairs(None) == PAIRS


@pytest.mark.parametrize("kind", MISHAPS | USELESS)
def test_a_lasting_failure_leaves_nothing(service, kind):
    reply, message = (MISHAPS | USELESS)[kind]
    service.offer("One", reply)
    result = service.run("fetch")
    assert result.exit_code == 1
    assert message in result.stderr
    assert service.asked.count("/0.zip") == (3 if kind in MISHAPS else 1)
    assert not list(Path("corpora").iterdir())


def test_one_failure_stops_no_other_corpus_and_the_users_files_stay(service):
    for name, reply in {"Gone": 404, "Mine": WHOLE, "Good": WHOLE}.items():
        service.offer(name, reply)
    mine = write(FOLDER / "Mine.en", "my own")
    assert "could not fetch Gone, Mine" in service.run("fetch").stderr
    assert mine.read_text() == "my own"
    assert (FOLDER / "Good.as").exists()


def test_an_archives_own_paths_are_not_followed(service, tmp_path):
    service.offer("One", archive({"../../x.en": "a", "../../x.as": "ক"}))
    assert service.run("fetch").exit_code == 0
    assert {path.name for path in tmp_path.rglob("*.*")} == {"One.en", "One.as", "One.opus.json"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "empty"),
        (b'{"corpora": [{"cor', "not JSON"),
        ((b'{"corpora": [', 99), "cut short"),
        (b"[]", "not a list of corpora"),
        (b'{"corpora": [7, {}]}', "no corpus for en-as"),
        (500, "answered 500"),
    ],
)
def test_a_bad_list_gets_one_clear_error(service, reply, message):
    service.replies["/api"] = [reply]
    result = service.run("fetch")
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]
    assert not Path("corpora").exists()


def fetched(folder=FOLDER):
    return {path.name.removesuffix(".opus.json") for path in folder.glob("*.opus.json")}


def test_the_allowance_goes_to_good_and_varied_corpora(service):
    sizes = {"XLEnt": 1, "GNOME": 2, "KDE4": 2, "TED2013": 2, "TED2020": 3, "Europarl": 9}
    for name, megabytes in sizes.items():
        service.offer(name, size=1024 * megabytes)
    assert service.run("fetch", "--megabytes", "14").exit_code == 0
    assert fetched() == {"TED2020", "Europarl", "GNOME"}


def test_duplicates_test_sets_and_empty_archives_are_skipped(service):
    service.offer("ELRC-1-Law", alignment_pairs=5000, size=700)
    service.offer("ELRA-W1", alignment_pairs=4999, size=720)
    service.offer("ELRC-2-Health", alignment_pairs=3000, size=700)
    service.offer("TED2013")
    service.offer("TED2020")
    service.offer("WMT-News")
    service.offer("None", 404, alignment_pairs=0)
    service.offer("Impossible", 404, alignment_pairs=51_000_000, size=0)
    service.offer("Uncounted", archive({"X.en": "", "X.as": ""}), alignment_pairs="")
    service.offer("Bare", archive({"README": "-"}), alignment_pairs="")
    for _ in range(2):
        assert service.run("fetch").exit_code == 0
        assert fetched() == {"ELRC-1-Law", "ELRC-2-Health", "TED2020"}
    assert service.run("fetch", "WMT-News").exit_code == 0
    assert "WMT-News" in fetched()


@pytest.mark.parametrize("states_length", [True, False])
def test_an_archive_far_over_its_listed_size_is_cut_off(service, states_length):
    large = archive({"X.en": "a" * 300_000, "X.as": "ক"})
    service.offer("One", (large, len(large) if states_length else None), size=2)
    for names in ([], ["One"]):
        result = service.run("fetch", *names, "--megabytes", "0.1")
        assert result.exit_code == 1
        assert "over the 0.1 MB" in result.stderr
    assert service.run("fetch", "--megabytes", "1").exit_code == 0


def ids(*documents):
    return "".join(f"as/{name}\ten/{name}\ts1\ts1 s2\n" for name in documents)


LINKS = """<linkGrp fromDoc="as/a" toDoc="en/a">\n<link xtargets="1;1" />\n<link xtargets=";2" />
</linkGrp>\n<linkGrp toDoc="en/b" fromDoc="as/b">\n<link xtargets="1;1 2" />\n<link xtargets="2;" />
<link xtargets="3;3" />\n</linkGrp>"""


@pytest.mark.parametrize(
    ("members", "documents"),
    [
        ({"X.as-en.ids": ids("a", "b", "b")}, ["as/a", "as/b", "as/b"]),
        ({"X.as-en.xml": LINKS}, ["as/a", "as/b", "as/b"]),
        ({"X.as-en.ids": ids("a", "b")}, [None] * 3),
        ({"X.as-en.ids": ids("a", "a", "a")}, [None] * 3),
    ],
)
def test_documents_are_kept_if_each_pair_has_one(service, members, documents):
    service.offer("One", archive({"X.as-en.en": "a\nb\nc\n", "X.as-en.as": "ক\nখ\nগ\n"} | members))
    assert service.run("fetch").exit_code == 0
    (part,) = find_parts([FOLDER], EN_AS, ReadOptions())["train"]
    assert [entry.document for entry in part.entries()] == documents


@pytest.mark.parametrize(
    ("language", "wanted"),
    [
        ("pt_BR", {"pt_BR", "pt_br"}),
        ("pt", {"pt"}),
        ("por_Latn", {"pt"}),
        ("zh_Hant", {"zh_tw", "zht"}),
        ("zh", {"zh"}),
    ],
)
def test_codes_are_matched_exactly_in_each_spelling(service, language, wanted):
    for n, code in enumerate(["pt", "pt_BR", "pt_br", "pt_PT", "zh", "zh_tw", "zht"]):
        service.offer(f"C{n}", archive({"X.en": "a", f"X.{code}": code}), source="en", target=code)
    assert service.run("fetch", "--pair", f"en-{language}", "-o", "out").exit_code == 0
    assert {path.read_text() for path in Path("out").glob(f"*.{language}")} == wanted
    assert all(any(f"target={code}&" in path for path in service.asked) for code in wanted)

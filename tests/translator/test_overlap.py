import os
import random
import signal
import subprocess
import sys

import pytest

from anubad import Translator
from anubad.translation import overlap

WORDS = "I do not know the house . Open 5 km {name} ( good ) UN Zorblat"
SMALL = {"_SHORTEST_PART": 100, "_LONGEST_PART": 200, "_SHORTEST_CUT": 400, "_WORTH_FORKING": 0}

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def random_lines():
    draw = random.Random(0)
    return [" ".join(draw.choices(WORDS.split(), k=draw.randrange(12))) for _ in range(80)]


def test_lines_translated_in_parts_come_out_as_on_one_thread(trained_starter, monkeypatch):
    lines = random_lines()
    expected = Translator(trained_starter, threads=1).assess(lines)

    parts, take_turns = [], overlap.take_turns
    for name, value in SMALL.items():
        monkeypatch.setattr(overlap, name, value)
    monkeypatch.setattr(
        overlap, "take_turns", lambda work, some, n: parts.extend(some) or take_turns(work, some, n)
    )
    translator = Translator(trained_starter, threads=3)
    assert translator.assess(lines) == expected
    assert len(parts) > 3
    assert translator.translate(lines) == [one.text for one in expected]


def run(program, *arguments, **options):
    """In a process of its own, since other tests leave threads behind and those rule out a fork."""
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)


COMMAND = f"""
import os, sys
from anubad.cli import main
from anubad.translation import overlap
from anubad_corpora.core import files

vars(overlap).update({SMALL})
files.BATCH_BYTES = 700
os.register_at_fork(after_in_parent=lambda: print("forked", file=sys.stderr))
main()
"""


@on_linux
def test_the_command_keeps_its_workers_from_batch_to_batch(trained_starter, tmp_path):
    lines = random_lines()
    (tmp_path / "input").write_text("\n".join(lines) + "\n")
    with (tmp_path / "input").open() as text:
        done = run(COMMAND, "translate", "--model", trained_starter, "--threads=3", stdin=text)
    assert done.stdout.splitlines() == Translator(trained_starter, threads=1).translate(lines)
    assert (done.returncode, done.stderr.count("forked")) == (0, 3)


FAILING = """
import os
from anubad.translation.workers import Workers

parent = os.getpid()

def work(item):
    if item == "fatal" and os.getpid() != parent:
        os.kill(os.getpid(), 9)
    return 1 / item if item == 0 else (item, os.getpid() == parent)

with Workers(work) as workers:
    print(workers.map([1, 2, 3], 2))
    print(workers.map(["fatal"], 2), [item for item, _ in workers.map([4, 5, 6], 2)])
    workers.map([1, 0, 2], 2)
"""


@on_linux
def test_what_a_worker_fails_at_is_done_by_its_parent():
    done = run(FAILING)
    assert done.stdout == "[(1, False), (2, False), (3, False)]\n[('fatal', True)] [4, 5, 6]\n"
    assert done.stderr.count("ZeroDivisionError") == 1


@on_linux
def test_workers_end_with_a_parent_that_is_killed():
    program = FAILING.replace("workers.map([1, 0, 2], 2)", "os.kill(parent, 9)")
    program = program.replace('"fatal" and', "None and")
    # The workers hold its output open, so this returns only once they have ended too.
    done = run(program, env=os.environ | {"PYTHONUNBUFFERED": "1"})
    assert (done.returncode, done.stdout.count("False")) == (-signal.SIGKILL, 4)

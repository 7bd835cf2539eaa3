import sys

import pytest

from tests.translator.test_overlap import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

# A line's result is the sum of the numbers since the last 0, so a guess is wrong if that 0 lies
# before the lead-in.
SUMS = """
import os, random, sys
from anubad.translation import overlap, speculation
from anubad.translation.speculation import Context, speculatively

def translate(lines, context):
    total, found = int(context.previous[1]) if context.previous else 0, []
    for text, _ in lines:
        total = total + int(text) if int(text) else 0
        found.append((total, os.getpid()))
    return found, Context("document", ("", str(total)))

speculation._SHORTEST_PART = 40
draw, period = random.Random(0), int(sys.argv[1])
lines = [(str(at % period and draw.randint(1, 9)), "document") for at in range(400)]
with overlap.forking():
    batches = speculatively(translate, [lines[:190], lines[190:195], lines[195:]], 3)
    totals, processes = zip(*(one for batch in batches for one in batch))
print(list(totals) == [total for total, _ in translate(lines, Context())[0]])
print(processes.count(os.getpid()))
"""


@pytest.mark.parametrize(("period", "in_the_parent"), [(5, range(5, 6)), (1000, range(200, 300))])
def test_parts_give_the_result_of_strict_order_and_only_a_wrong_guess_is_redone(
    period, in_the_parent
):
    same, redone = run(SUMS, str(period)).stdout.split()
    assert same == "True"
    assert int(redone) in in_the_parent

"""The server's latency and throughput. ANUBAD_BENCH_SECONDS sets how long the load lasts."""

import asyncio
import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from itertools import cycle

from anubad_corpora.core.files import read_lines, write_lines
from bench.harness import ANUBAD, Bench, Row, benchmark
from bench.train import trained_model

CLIENTS = 32
SHORT_WORDS = 10


@benchmark
def latency(bench: Bench) -> Iterator[Row]:
    """Server latency, en-as.

    One client on one connection posts the test sentences of up to 10 words, one after another.
    """
    lines = [line for line in bench.read("en-as/test.en") if len(line.split()) <= SHORT_WORDS]
    long_text = "\n".join(bench.read("en-as/dev.en"))

    async def measure(port: int, path: str, beside: str = "") -> Row:
        async with _connect(port) as client, _connect(port) as other:
            slow = asyncio.create_task(other.post("/translate", beside)) if beside else None
            times = []
            for line in lines:
                start = time.perf_counter()
                await client.post(path, line)
                times.append(1000 * (time.perf_counter() - start))
                if slow and slow.done():
                    break
            if slow:
                await slow
        percentiles = statistics.quantiles(times, n=100, method="inclusive")
        return {"Requests": len(times), "Median ms": percentiles[49], "99% ms": percentiles[98]}

    with _serving(bench) as port:
        yield {"Call": "/translate", **asyncio.run(measure(port, "/translate"))}
        yield {"Call": "the page's trace", **asyncio.run(measure(port, "/page/trace"))}
        beside = asyncio.run(measure(port, "/translate", long_text))
        yield {"Call": "/translate, while another client's dev set is translated", **beside}


@benchmark
def load(bench: Bench) -> Iterator[Row]:
    """Server throughput, en-as.

    32 clients on the same machine post one test or dev line at a time, round and round. An error
    is any answer but the command line's translation. The command line translates the lines once,
    and its figure leaves out its start-up.
    """
    seconds = float(os.environ.get("ANUBAD_BENCH_SECONDS", 3 if bench.lines else 60))
    lines = bench.read("en-as/test.en") + bench.read("en-as/dev.en")
    folder = bench.fresh("server-load")
    write_lines(folder / "one", lines[:1])
    write_lines(folder / "all", lines)
    command = [
        *ANUBAD,
        "translate",
        "--model",
        str(trained_model(bench)),
        f"--threads={bench.threads}",
    ]
    start_up = bench.measure(command, stdin=folder / "one").seconds
    whole = bench.measure(command, stdin=folder / "all", stdout=folder / "out").seconds
    baseline = len(lines) / (whole - start_up)
    yield {"Interface": "command line", "Lines a second": baseline, "Share": 1.0, "Errors": 0}

    work = cycle(pair for pair in zip(lines, read_lines(folder / "out"), strict=False) if pair[0])

    async def keep_asking(port: int, deadline: float) -> list[bool]:
        results = []
        async with _connect(port) as client:
            while time.perf_counter() < deadline:
                line, expected = next(work)
                results.append(
                    await client.post("/translate", line) == {"translatedText": expected}
                )
        return results

    async def crowd(port: int) -> Sequence[bool]:
        deadline = time.perf_counter() + seconds
        each = await asyncio.gather(*(keep_asking(port, deadline) for _ in range(CLIENTS)))
        return [result for results in each for result in results]

    with _serving(bench) as port:
        start = time.perf_counter()
        results = asyncio.run(crowd(port))
        rate = len(results) / (time.perf_counter() - start)
    yield {
        "Interface": f"{CLIENTS} clients for {seconds:g} s",
        "Lines a second": rate,
        "Share": rate / baseline,
        "Errors": results.count(False),
    }


@contextmanager
def _serving(bench: Bench) -> Iterator[int]:
    options = ["--model", str(trained_model(bench)), "--port=0", f"--threads={bench.threads}"]
    command = [*ANUBAD, "serve", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            said = ""
            while not (port := re.search(r"Serving at .*:(\d+)/", said)):
                if not (line := server.stderr.readline()):
                    raise RuntimeError(f"the server did not start: {said}")
                said += line
            yield int(port[1])
        finally:
            server.terminate()


class _Client:
    """Bare HTTP, since a full client would take more of the machine than the server does."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def post(self, path: str, text: str) -> object:
        fields = {"q": text, "source": "en", "target": "as", "model": "model"}
        body = json.dumps(fields)
        head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json"
        self._writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        length = re.search(rb"content-length: (\d+)", await self._reader.readuntil(b"\r\n\r\n"))
        assert length
        return json.loads(await self._reader.readexactly(int(length[1])))


@asynccontextmanager
async def _connect(port: int) -> AsyncIterator[_Client]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        yield _Client(reader, writer)
    finally:
        writer.close()

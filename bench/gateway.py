"""Many runs at once through `booth serve --agent`, on loopback: loss, added latency and memory.

One process plays the agent and all the readers on bare sockets, so that it needs little of the
machine and one clock stamps both ends. The same load runs twice: direct, then through the gateway.
Memory and processor time are read from /proc, so this runs on Linux.
"""

import argparse
import asyncio
import gc
import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import cast
from uuid import uuid4

import uvloop

from booth.site import ensure_site

STAMP = re.compile(rb'"delta":"(\d+) ([\d.]+)"')
HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
EVENT = b'data: {"type":"TEXT_MESSAGE_CONTENT","messageId":"m1","delta":"%d %.6f"}\n\n'
TICK = 0.001  # the loop's shortest sleep; it would spin on a shorter one
TURNS_BETWEEN_READS = 50  # a sender that is behind still lets the readers read


class Agent:
    """Sends to each of its runs in turn, evenly spread."""

    def __init__(self, runs: int) -> None:
        self.runs = runs
        self.streams: list[asyncio.Transport] = []

    async def send(self, events: int, rate: float) -> None:
        start, gap, clock = time.monotonic(), 1 / rate / self.runs, time.monotonic
        for turn in range(events * self.runs):
            number, run = divmod(turn, self.runs)
            early = start + turn * gap - clock()
            if early > 0 or turn % TURNS_BETWEEN_READS == 0:
                await asyncio.sleep(max(early, TICK) if early > 0 else 0)
            frame = EVENT % (number, clock())
            self.streams[run].write(b"%x\r\n%b\r\n" % (len(frame), frame))

    def end(self) -> None:
        for stream in self.streams:
            stream.write(b"0\r\n\r\n")
            stream.close()
        self.streams.clear()


class AgentConnection(asyncio.Protocol):
    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if data.endswith(b"}"):  # the end of the request's body
            self.transport.write(HEAD)
            self.agent.streams.append(self.transport)


class Reader(asyncio.Protocol):
    def __init__(self) -> None:
        self.reads: list[tuple[float, bytes]] = []
        self.answered = asyncio.Event()
        self.closed = asyncio.Event()

    def data_received(self, data: bytes) -> None:
        self.reads.append((time.monotonic(), data))
        self.answered.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()

    def events(self) -> list[tuple[int, float]]:
        """Each event's number and its delay in milliseconds."""
        found, rest = [], b""
        for arrived, data in self.reads:
            whole, _, rest = (rest + data).rpartition(b"\n\n")
            found += [(int(n), (arrived - float(sent)) * 1000) for n, sent in STAMP.findall(whole)]
        return found


async def start_run(port: int) -> Reader:
    connect = asyncio.get_running_loop().create_connection
    transport, reader = await connect(Reader, "127.0.0.1", port)
    body = json.dumps({"threadId": "t", "runId": uuid4().hex, "messages": []})
    transport.write(
        "POST /api/agent HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    await reader.answered.wait()
    return reader


async def measure(agent: Agent, port: int, pid: int, events: int, rate: float) -> float:
    """Prints the figures and returns the p95; exits if any run missed or repeated an event."""
    began = time.monotonic()
    async with asyncio.timeout(events / rate + 60):
        readers = await asyncio.gather(*(start_run(port) for _ in range(agent.runs)))
        print(f"  {agent.runs} runs started in {time.monotonic() - began:.2f} s")
        began, own, its = time.monotonic(), time.process_time(), processor_seconds(pid)
        await agent.send(events, rate)
        took = time.monotonic() - began
        await asyncio.sleep(0.2)  # closing connections is not what is measured
        own, its = time.process_time() - own, processor_seconds(pid) - its
        agent.end()
        await asyncio.gather(*(reader.closed.wait() for reader in readers))
    runs = [reader.events() for reader in readers]
    if broken := sum([number for number, _ in run] != list(range(events)) for run in runs):
        sys.exit(f"  {broken} runs lost, repeated or reordered events")
    delays = [delay for run in runs for _, delay in run]
    cuts = statistics.quantiles(delays, n=100)
    own, its = (seconds / len(delays) * 1e6 for seconds in (own, its))
    print(f"  {len(delays)} events at {len(delays) / took:.0f} a second, none lost")
    print(f"  processor for each: {its:.0f} µs in the gateway, {own:.0f} µs in this script")
    # A gateway that falls behind sends several events at once, which makes each look cheap.
    reads = sum(b"delta" in data for reader in readers for _, data in reader.reads)
    print(f"  {len(delays) / reads:.1f} events a read")
    print(f"  delay: p50 {cuts[49]:.1f} ms, p95 {cuts[94]:.1f} ms, p99 {cuts[98]:.1f} ms")
    return cuts[94]


def megabytes(pid: int, field: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--rate", type=float, default=20, help="events a second, in each run")
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--redis", metavar="URL")
    options = parser.parse_args()
    events = round(options.rate * options.seconds)

    ensure_site()  # or the gateway would build it, and its memory would count
    agent = Agent(options.runs)
    upstream = await asyncio.get_running_loop().create_server(
        lambda: AgentConnection(agent), "127.0.0.1", 0, backlog=options.runs
    )
    port = upstream.sockets[0].getsockname()[1]
    command = [sys.executable, "-m", "booth", "serve", "--port", "0"]
    command += ["--agent", f"http://127.0.0.1:{port}/"]
    command += ["--redis", options.redis] if options.redis else []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as gateway:
        try:
            assert gateway.stdout
            gateway_port = int(re.findall(r":(\d+)/", gateway.stdout.readline())[0])
            idle = megabytes(gateway.pid, "VmRSS")
            print("direct")
            direct = await measure(agent, port, gateway.pid, events, options.rate)
            print("through the gateway")
            relayed = await measure(agent, gateway_port, gateway.pid, events, options.rate)
            print(f"added at p95: {relayed - direct:.1f} ms (target: under 20)")
            print(f"memory: {idle:.0f} MB idle, {megabytes(gateway.pid, 'VmHWM'):.0f} MB at peak")
        finally:
            gateway.terminate()


if __name__ == "__main__":
    gc.disable()  # its pauses would count as delay
    uvloop.run(main())

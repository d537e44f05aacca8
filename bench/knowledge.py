"""Ingest and query over HTTP, and how long other requests wait meanwhile.

python bench/knowledge.py [MEGABYTES ...]
"""

import itertools
import random
import statistics
import string
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.servers import BoothProcess

ALPHABETS = {
    "English": (string.ascii_lowercase, (3, 9), " ", ". "),
    "Chinese": ([chr(0x4E00 + 7 * n) for n in range(2500)], (2, 2), "", "。"),
}


def corpus(language: str, size: int) -> tuple[bytes, list[str]]:
    """Made-up words with Zipf's frequencies, and questions of four words from that text."""
    draw = random.Random(1)
    letters, lengths, space, stop = ALPHABETS[language]
    words = ["".join(draw.choices(letters, k=draw.randint(*lengths))) for _ in range(30_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    text, questions = bytearray(), []
    while len(text) < size - 2000:
        sentences = [draw.choices(words, cum_weights=weights, k=12) for _ in range(6)]
        text += (stop.join(map(space.join, sentences)) + "\n\n").encode()
        questions.append(space.join(sentences[0][:4]))
    return bytes(text), draw.choices(questions, k=30)


def measure(client: httpx.Client, language: str, megabytes: float) -> str:
    text, questions = corpus(language, int(megabytes * 2**20))
    waits, queries, found = [0.0], [], 0
    with ThreadPoolExecutor() as pool:
        start = time.perf_counter()
        upload = pool.submit(client.post, "kb/ingest", files={"file": ("bench.txt", text)})
        while not upload.done():
            waits.append(client.get("chat/sessions").elapsed.total_seconds())
            time.sleep(0.01)
        seconds = time.perf_counter() - start
    stored = upload.result().raise_for_status().json()
    for question in questions:
        response = client.post("kb/query", json={"question": question})
        queries.append(response.elapsed.total_seconds())
        found += bool(response.json()["citations"])
    client.delete(f"kb/documents/{stored['docId']}").raise_for_status()
    return (
        f"| {language}, {megabytes:g} MB | {stored['chunks']:,} | {seconds:.1f} s "
        f"| {max(waits) * 1000:.0f} ms | {statistics.median(queries) * 1000:.0f} ms "
        f"| {found} of {len(questions)} |"
    )


if __name__ == "__main__":
    print("| text | passages | ingest | longest wait | median query | cited |")
    with BoothProcess() as booth, httpx.Client(base_url=f"{booth.url}/api/", timeout=300) as client:
        for megabytes in map(float, sys.argv[1:] or ["0.5", "5"]):
            for language in ALPHABETS:
                print(measure(client, language, megabytes), flush=True)

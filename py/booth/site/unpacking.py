"""A wheel carries one compressed copy of each asset. These make the others from it."""

import gzip
from compression import zstd
from functools import lru_cache
from pathlib import Path


def unpacked(asset: Path) -> bytes:
    if (gzipped := Path(f"{asset}.gz")).exists():
        return gzip.decompress(gzipped.read_bytes())
    return zstd.decompress(Path(f"{asset}.zst").read_bytes())


@lru_cache(maxsize=8)  # only a few assets lack this copy, and each takes up to a second
def gzipped(asset: Path) -> bytes:
    return gzip.compress(unpacked(asset), 6, mtime=0)

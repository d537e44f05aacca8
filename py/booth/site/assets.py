"""Files under `assets/`: named for their content, with compressed copies beside them."""

import gzip
import shutil
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from booth.site.cache import cached, digest

# Changes with each edit, so it must compress in seconds. The rest is compressed once, and hard.
HURRIED = "memory.bin"
WORTH_CACHING = 20_000


class Assets:
    def __init__(self, site: Path) -> None:
        self.site = site
        self.urls: dict[str, str] = {}
        (site / "assets").mkdir()

    def add(self, name: str, content: bytes | str) -> str:
        data = content.encode() if isinstance(content, str) else content
        stem, _, extension = name.rpartition(".")
        url = self.urls[name] = f"assets/{stem}.{digest(data)[:10]}.{extension}"
        file = self.site / url
        file.write_bytes(data)
        if name == HURRIED:
            compress(data, file, gzip_level=6, zstd_level=16)
        elif len(data) < WORTH_CACHING:
            compress(data, file)
        else:
            copies = cached("compressed", digest(data), lambda to: compress(data, to / "_"), 200)
            for copy in copies.iterdir():
                shutil.copyfile(copy, f"{file}{copy.suffix}")
        return url


def compress(data: bytes, file: Path, gzip_level: int = 9, zstd_level: int = 19) -> None:
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: zstd_level,
        zstd.CompressionParameter.checksum_flag: True,
    }
    with ThreadPoolExecutor() as pool:
        gzipped = pool.submit(gzip.compress, data, gzip_level, mtime=0)
        Path(f"{file}.zst").write_bytes(zstd.compress(data, options=options))
        Path(f"{file}.gz").write_bytes(gzipped.result())

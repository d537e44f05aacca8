"""Files under `assets/`: named for their content, with compressed copies beside them."""

import gzip
import shutil
from collections.abc import Mapping
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from booth.site.cache import cached, digest

# Changes with each edit, so it must compress in seconds. The rest is compressed once, and hard.
HURRIED = "memory.bin"
WORTH_CACHING = 20_000
ALREADY_COMPRESSED = {".woff2"}


class Assets:
    def __init__(self, site: Path) -> None:
        self.site = site
        self.urls: dict[str, str] = {}

    def add(self, name: str, content: bytes | str) -> None:
        data = content.encode() if isinstance(content, str) else content
        stem, _, extension = name.rpartition(".")
        self.urls[name] = f"assets/{stem}.{digest(data)[:10]}.{extension}"
        _write(self.site / self.urls[name], data, is_hurried=name == HURRIED)

    def add_folder(self, name: str, files: Mapping[str, bytes]) -> None:
        """For files that refer to each other by name: the folder takes the hash."""
        stem = name.lstrip("@").replace("/", "-")
        url = self.urls[f"{name}/"] = f"assets/{stem}.{digest(*files, *files.values())[:10]}/"
        for path, data in files.items():
            _write(self.site / url / path, data)


def _write(file: Path, data: bytes, is_hurried: bool = False) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    if file.suffix in ALREADY_COMPRESSED:
        return
    if is_hurried:
        compress(data, file, gzip_level=6, zstd_level=18)
    elif len(data) < WORTH_CACHING:
        compress(data, file)
    else:
        copies = cached("compressed", digest(data), lambda to: compress(data, to / "_"), 200)
        for copy in copies.iterdir():
            shutil.copyfile(copy, f"{file}{copy.suffix}")


def compress(data: bytes, file: Path, gzip_level: int = 9, zstd_level: int = 19) -> None:
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: zstd_level,
        zstd.CompressionParameter.checksum_flag: True,
    }
    with ThreadPoolExecutor() as pool:
        gzipped = pool.submit(gzip.compress, data, gzip_level, mtime=0)
        Path(f"{file}.zst").write_bytes(zstd.compress(data, options=options))
        Path(f"{file}.gz").write_bytes(gzipped.result())

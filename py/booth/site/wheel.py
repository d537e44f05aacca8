"""The Hatch build hook that puts the built site into the wheel."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CarrySite(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # a checkout builds its site when it is served
        sys.path.insert(0, str(Path(self.root, "py")))
        from booth.site.build import build_site

        site, included = build_site(Path(self.root)), build_data["force_include"]
        included[str(Path(self.root, "pyscript.toml"))] = "booth/site/pyscript.toml"
        for file in filter(Path.is_file, site.rglob("*")):
            if _is_needed(file, site):
                included[str(file)] = f"booth/site/built/{file.relative_to(site).as_posix()}"


def _is_needed(file: Path, site: Path) -> bool:
    """One copy of each asset: the smaller .zst if a start waits for it, or else the .gz."""
    if file.parent == site:
        return True
    is_large = file.name.startswith("memory.") or ".wasm" in file.suffixes
    if file.suffix in (".gz", ".zst"):
        return (file.suffix == ".zst") == is_large
    return not file.with_name(f"{file.name}.gz").exists()

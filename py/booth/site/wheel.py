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

        build_data["force_include"][str(build_site(Path(self.root)))] = "booth/site/built"

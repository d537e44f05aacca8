"""What the build reads from `pyscript.toml`."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from booth.site.tools import BuildError


@dataclass(frozen=True)
class Config:
    packages: list[str]
    lazy_modules: list[str]
    npm_files: dict[str, list[str]]
    options: dict[str, Any]  # the rest, which is for PyScript

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            options = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise BuildError(f"pyscript.toml: {error}") from None
        packages, lazy = options.pop("packages", []), options.pop("lazy", {})
        if loose := [package for package in packages if "==" not in package]:
            raise BuildError(f"pyscript.toml must pin {loose[0]}, as NAME==VERSION.")
        return cls(packages, lazy.get("modules", []), lazy.get("npm", {}), options)

    @classmethod
    def current(cls) -> Self:
        """The copy that a wheel carries, or else the checkout's."""
        here = Path(__file__).parent
        folder = here if (here / "pyscript.toml").exists() else here.parents[2]
        return cls.parse((folder / "pyscript.toml").read_text("utf-8-sig"))

    def for_the_page(self, interpreter: str) -> str:
        """Without `packages`: PyScript would try to install them again, at each visit."""
        options = self.options | {"interpreter": f"./{interpreter}"}
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())

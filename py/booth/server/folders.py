"""Makes the folders that hold people's conversations and sessions."""

from pathlib import Path

DEFAULT_DATA = ".booth"


def make_folder(folder: Path, mode: int = 0o777) -> None:
    """The default one lies in the owner's project, where `git add .` would take it."""
    folder.mkdir(mode, parents=True, exist_ok=True)
    for each in (folder, folder.parent):
        if each.name == DEFAULT_DATA and not (ignore := each / ".gitignore").exists():
            ignore.write_text("*\n")

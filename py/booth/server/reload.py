"""`--reload`: runs the server in a child process, and starts it again after an edit."""

from collections.abc import Callable, Sequence
from pathlib import Path

import watchfiles


def run_with_reload(
    serve: Callable[..., object],
    arguments: tuple[object, ...],
    files: Sequence[Path],
    page_file: Path | None,
) -> None:
    """Watches `files`, and the Python files around them and in the current folder.

    The caller keeps the listening socket, so a request that comes during a restart waits for the
    new server. The page's own file is read for each visit, and needs no restart.
    """
    named = {file.resolve() for file in files}
    folders = {Path.cwd().resolve(), *(file.parent for file in named if file.parent.is_dir())}
    ignored = page_file and page_file.resolve()
    is_python = watchfiles.PythonFilter()

    def matters(change: watchfiles.Change, path: str) -> bool:
        return Path(path) in named or (is_python(change, path) and Path(path) != ignored)

    watchfiles.run_process(
        *folders,
        target=serve,
        args=arguments,
        watch_filter=matters,
        callback=lambda _: print("A file changed. Restarting.", flush=True),
        ignore_permission_denied=True,
    )

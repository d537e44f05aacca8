"""A real server on loopback, since a browser cannot call an ASGI app."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from booth.server.listen import bind


@contextmanager
def serve_asgi(app: ASGIApp) -> Iterator[str]:
    """Serves the app, lifespan included, in a thread. Gives its URL, with no slash at the end."""
    # No log_config: uvicorn's own would replace the logging of the project under test.
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with bind("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            thread.join(0.005)
            if not thread.is_alive():
                raise RuntimeError("The app did not start; its log says why.")
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(10)

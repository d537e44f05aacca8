"""What stands around Booth in production: nginx, as the docs configure it, and a provider."""

import os
import socket
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from deno import find_deno_bin

from support import programs
from support.keeping import until
from support.servers import free_port

EXAMPLE = Path(__file__).parents[2] / "docs/examples/deploy/nginx.conf"
CLIENT = {"BOOTH_OIDC_CLIENT_ID": "booth", "BOOTH_OIDC_CLIENT_SECRET": "not-a-secret"}
AROUND = """
user {user} {group}; daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    {site}
}}"""


@contextmanager
def _running(*command, **options):
    with subprocess.Popen([*map(str, command)], **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serve_nginx(folder, port, workers, passwords=None):
    """Booth is then at https://localhost:PORT/chat/. Only ports and files' paths are changed."""
    site = EXAMPLE.read_text()
    changes = {
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:8000;": workers[0].url.removeprefix("http://") + ";",
        "127.0.0.1:8001;": workers[-1].url.removeprefix("http://") + ";",
        "/etc/ssl/booth": str(folder),
    }
    if passwords:
        lines = (f"{name}:{{PLAIN}}{word}\n" for name, word in passwords.items())
        (folder / "booth.htpasswd").write_text("".join(lines))
        changes |= {
            "# auth_": "auth_",
            "# proxy_set": "proxy_set",
            "file /etc/nginx": f"file {folder}",
        }
    for old, new in changes.items():
        assert old in site, old
        site = site.replace(old, new)
    names = {"user": folder.owner(), "group": folder.group()}
    (folder / "nginx.conf").write_text(AROUND.format(folder=folder, site=site, **names))
    certify = "openssl req -x509 -nodes -subj /CN=localhost -keyout privkey.pem -out fullchain.pem"
    curve = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    subprocess.run(f"{certify} {curve}".split(), cwd=folder, check=True, capture_output=True)
    with _running(programs.nginx(), "-c", folder / "nginx.conf", "-e", "stderr") as process:

        def is_listening():
            assert process.poll() is None, "nginx did not start"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        until(is_listening)
        yield


@contextmanager
def serve_provider(*sites):
    """Gives the issuer's URL. `sites` are the addresses of the pages that may use it."""
    library, port = Path(programs.openid_provider()), free_port()
    project = library.parents[3]  # Deno finds node_modules from where the script is
    script = Path(__file__).with_name("openid_provider.js").read_text()
    permissions = "--allow-net=127.0.0.1", "--allow-env", "--allow-read", "--allow-sys"
    command = find_deno_bin(), "run", *permissions, "-", library.resolve(), port, *sites
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = {**os.environ, "DENO_NO_UPDATE_CHECK": "1"}
    with _running(*command, cwd=project, env=environment, **pipes) as process:
        with process.stdin:
            process.stdin.write(script)
        assert any("Listening" in line for line in process.stdout), "the provider did not start"
        threading.Thread(target=list, args=[process.stdout], daemon=True).start()
        yield f"http://127.0.0.1:{port}"

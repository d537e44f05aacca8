"""The `booth` command. Each subcommand imports what it needs, so that `replay` starts fast."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from socket import socket

    from booth.server import Target
    from booth.server.signin.method import SignIn
    from booth.settings import Agent

ENVIRONMENT = """environment:
  BOOTH_TOKEN            what visitors must present; set it behind any proxy or tunnel
  BOOTH_HOSTS            host names to answer to, besides localhost and IP addresses
  BOOTH_ORIGINS          other origins whose pages may call the API
  BOOTH_AGENT_TOKEN      sent to --agent as a bearer token
  BOOTH_AGENT_HEADERS    sent to --agent, one `Name: value` a line
  BOOTH_FORWARD_HEADERS  the page's headers that may reach --agent
  BOOTH_SHARED_THREADS=1 send --agent each threadId as it is, whoever the visitor
  BOOTH_DATABASE         as --database, for a URL that holds a password
  BOOTH_LIMITS           sizes and times, as JSON: {"runs": 5000}
  BOOTH_OIDC_CLIENT_ID, BOOTH_OIDC_CLIENT_SECRET
                         what the provider of --oidc gave you
  BOOTH_OIDC_ALLOW       who may enter: ann@example.com, @example.com, CLAIM=VALUE or *
  BOOTH_EMBED_SECRET     signs the identity tokens of a widget's host page
  MOCK=1                 give the desk its scripted model, whatever --model says
  INJECT=KIND            break the stream: error, unknown, malformed, truncate, stall,
                         http500 or split
  SELFTEST=1             stream one run, and exit 0 if it worked"""


def main(argv: Sequence[str] | None = None, *, checkout: bool = False) -> int:
    """`checkout` says that this runs from a clone, where a page on loopback logs its events."""
    arguments = _parser().parse_args(argv, argparse.Namespace(checkout=checkout))
    try:
        status: int = arguments.command(arguments)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `booth replay … | head`; the flush at exit would fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="booth", description="A chat front end for AI agents.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser(
        "serve",
        help="serve the page and the run gateway",
        description="Serves the page, and a gateway that keeps runs going when the browser leaves."
        "\nWith no target and no --model, a scripted agent answers offline.",
        epilog=ENVIRONMENT,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    serve.set_defaults(command=_serve, open_targets=_open_agents, mcp=None)
    serve.add_argument(
        "targets",
        nargs="*",
        metavar="TARGET",
        help="MODULE:NAME, FILE.py:NAME or a URL; LABEL=TARGET names it",
    )
    backend = serve.add_mutually_exclusive_group()
    backend.add_argument("--agent", metavar="URL", help="relay to this AG-UI endpoint")
    backend.add_argument("--model", metavar="NAME", help="the desk's model; default a scripted one")
    serve.add_argument(
        "--embeddings",
        metavar="NAME",
        help="add semantic search to the desk: a Sentence Transformers model's name or folder",
    )

    chat = commands.add_parser(
        "chat",
        help="serve a plain chat with one or more models",
        epilog=ENVIRONMENT,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    chat.set_defaults(command=_serve, open_targets=_open_models, targets=[])
    chat.add_argument(
        "models", nargs="+", metavar="MODEL", help="as PROVIDER:NAME, or a name at OPENAI_BASE_URL"
    )
    chat.add_argument("--system", metavar="TEXT", help="the system message")
    chat.add_argument("--mcp", type=Path, metavar="FILE", help="JSON with the mcpServers to use")

    for command in (serve, chat):
        command.add_argument(
            "--port", type=int, metavar="N", help="default 8000; 0 takes any free one"
        )
        command.add_argument("--host", default="127.0.0.1", metavar="H", help="default 127.0.0.1")
        command.add_argument(
            "--redis", metavar="URL", help="log runs in Redis, for several processes"
        )
        command.add_argument(
            "--reload", action="store_true", help="restart when a Python file changes"
        )
        _add_access_options(command)

    feedback = commands.add_parser("feedback", help="print the stored feedback as JSON lines")
    feedback.set_defaults(command=_history, user=None)
    forget = commands.add_parser("forget", help="erase all that the server keeps of one user")
    forget.set_defaults(command=_history)
    forget.add_argument(
        "user", metavar="USER", help="the id that sign-in gives; with --oidc, `sub`"
    )
    forget.add_argument("--redis", metavar="URL", help="erase run logs and sessions there too")

    for command in (serve, chat, feedback, forget):
        command.add_argument(
            "--data",
            type=Path,
            default=".booth",
            metavar="DIR",
            help="the server's files; default .booth",
        )
        command.add_argument(
            "--database",
            default=os.environ.get("BOOTH_DATABASE"),
            metavar="URL",
            help="PostgreSQL for signed-in users' history; default SQLite in --data",
        )

    build = commands.add_parser("build", help="write the static site, for any file host")
    build.set_defaults(command=_build)
    build.add_argument("directory", type=Path, metavar="DIR", help="other files in it are kept")
    build.add_argument("--agent", metavar="URL", help="the endpoint that the page talks to")
    build.add_argument(
        "--dialect", metavar="NAME", help="what it speaks: agui (the default), simple or openai"
    )
    build.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="NAME",
        help="a model there, for the openai dialect; repeatable",
    )

    for command in (serve, chat, build):
        command.add_argument("--app", type=Path, metavar="FILE", help="your Python for the page")
        command.add_argument(
            "--settings", type=Path, metavar="FILE", help="the page's JSON settings"
        )
        command.add_argument(
            "--package",
            action="append",
            default=[],
            metavar="NAME",
            help="a pure-Python package that --app imports; repeatable",
        )

    replay = commands.add_parser("replay", help="fold a captured stream and print the thread")
    replay.set_defaults(command=_replay)
    replay.add_argument("stream", type=Path, metavar="STREAM.sse", help="in any dialect")
    replay.add_argument("--request", type=Path, metavar="REQUEST.json", help="what was sent")
    return parser


def _add_access_options(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("who may enter")
    sign_in = group.add_mutually_exclusive_group()
    sign_in.add_argument("--oidc", metavar="ISSUER", help="sign in with this OpenID provider")
    sign_in.add_argument("--user-header", metavar="NAME", help="in which a proxy names the user")
    add = group.add_argument
    add("--logout-url", metavar="URL", help="where Sign out leads, to end the proxy's session")
    add(
        "--trusted-proxy",
        action="append",
        default=[],
        metavar="ADDRESS",
        help="a proxy's address or network, besides loopback; repeatable",
    )
    add("--root-path", default="", metavar="PATH", help="under which a proxy serves this")
    add("--public", action="store_true", default=None, help="admit anyone, within limits")
    add(
        "--embed-origin",
        action="append",
        metavar="ORIGIN",
        help="a site that may show the widget; repeatable",
    )


def _serve(arguments: argparse.Namespace) -> int:
    from booth.server.errors import SetupError
    from booth.server.listen import bind

    usual_port = 0 if os.environ.get("SELFTEST") == "1" else 8000
    try:
        port = usual_port if arguments.port is None else arguments.port
        with bind(arguments.host, port) as listener:
            if not arguments.reload:
                return _run_server(arguments, listener)
            from booth.server.agents.loading import parse_target
            from booth.server.reload import run_with_reload

            files = [each.file for each in map(parse_target, arguments.targets) if each.attribute]
            files += [arguments.mcp] if arguments.mcp else []
            run_with_reload(_run_until_edit, (arguments, listener), files, arguments.app)
            return 0
    except SetupError as error:
        return _fail(error)


def _run_until_edit(arguments: argparse.Namespace, listener: socket) -> None:
    # Cached bytecode would hide an edit that keeps a file's size and comes within its second.
    sys.dont_write_bytecode = True
    with suppress(KeyboardInterrupt):
        if _run_server(arguments, listener):
            print("Waiting for an edit.", file=sys.stderr)


def _run_server(arguments: argparse.Namespace, listener: socket) -> int:
    from booth.server.app import Service
    from booth.server.config import read_config
    from booth.server.errors import SetupError
    from booth.server.faults import Fault
    from booth.server.listen import serve
    from booth.server.page import Customization
    from booth.server.proxies import Proxies, is_loopback
    from booth.server.targets import targets_of
    from booth.site import BuildError, ensure_site

    try:
        custom = Customization(arguments.settings, arguments.app, arguments.package)
        config = read_config({"public": arguments.public, "embed_origins": arguments.embed_origin})
        fault = Fault(os.environ.get("INJECT", ""))
        proxies = Proxies(arguments.trusted_proxy, arguments.root_path)
        sign_in = _open_sign_in(arguments, config.limits.session_seconds)
        custom.extras({})  # a mistake in these shows before the agent's slow imports
        targets = targets_of(arguments.open_targets(arguments))
        is_for_others = sign_in or config.public  # through a proxy, even on loopback
        debug = arguments.checkout and is_loopback(arguments.host) and not is_for_others
        database = arguments.database or (arguments.data / "history.db" if sign_in else None)
        service = Service(
            targets,
            config,
            custom,
            sign_in,
            arguments.redis,
            fault,
            debug,
            arguments.data,
            database,
        )
        try:
            ensure_site()
        except BuildError as error:  # the page says so too, until an edit mends it
            _fail(error)
        return 0 if serve(service, proxies, listener, os.environ.get("SELFTEST") == "1") else 1
    except (SetupError, BuildError) as error:
        return _fail(error)


def _open_sign_in(arguments: argparse.Namespace, session_seconds: int) -> SignIn | None:
    from booth.server.app import require_redis
    from booth.server.errors import SetupError
    from booth.server.signin.method import UserHeader
    from booth.server.signin.sessions import FileSessions, RedisSessions

    if arguments.user_header is not None:
        return UserHeader(arguments.user_header, arguments.logout_url)
    if arguments.oidc is None:
        if arguments.logout_url:
            raise SetupError("--logout-url needs --user-header or --oidc.")
        return None
    from booth.server.signin.oidc import OpenId

    if redis := arguments.redis:
        require_redis()
    sessions = RedisSessions(redis) if redis else FileSessions(arguments.data / "sessions")
    return OpenId(arguments.oidc, sessions, session_seconds, arguments.logout_url)


def _open_agents(arguments: argparse.Namespace) -> list[Target]:
    from booth.server import SetupError, Target
    from booth.server.agents.loading import load_targets, parse_target

    if not (arguments.targets or arguments.agent):
        from booth.demo.target import open_demo

        model = None if os.environ.get("MOCK") == "1" else arguments.model
        return [open_demo(arguments.data, model, arguments.embeddings)]
    if arguments.model:
        raise SetupError("--model is the desk's model, so it cannot go with a target.")
    targets = load_targets([parse_target(each) for each in arguments.targets], arguments.reload)
    return [*targets, Target(arguments.agent)] if arguments.agent else targets


def _open_models(arguments: argparse.Namespace) -> list[Target]:
    from importlib.util import find_spec

    from booth.server import SetupError

    if not all(map(find_spec, ["pydantic_ai", "ag_ui", *(["fastmcp"] if arguments.mcp else [])])):
        raise SetupError("booth chat needs an extra. In Booth's folder: pip install '.[chat]'")
    from booth.server.agents.plain_chat import chat_targets

    return chat_targets(arguments.models, arguments.system, arguments.mcp)


def _history(arguments: argparse.Namespace) -> int:
    from booth.demo.forget import forget_at_desk
    from booth.server.app import require_redis
    from booth.server.errors import SetupError
    from booth.server.history import commands
    from booth.server.visitors import user_id

    try:
        if (user := arguments.user) is None:
            commands.print_feedback(arguments.data, arguments.database)
        else:
            found = commands.forget(user, arguments.data, arguments.database)
            if arguments.redis:
                require_redis()
                found |= commands.forget_in_redis(user, arguments.redis)
            if not (forget_at_desk(arguments.data, user_id(user)) or found):
                return _fail(f"Nothing is stored for {user}. With --oidc, give the user's `sub`.")
            print(f"Erased the data of {user}.")
    except SetupError as error:
        return _fail(error)
    return 0


def _build(arguments: argparse.Namespace) -> int:
    from booth.server.errors import SetupError
    from booth.server.page import Customization
    from booth.site import BuildError
    from booth.site.export import export_site
    from booth.site.extras import site_extras

    try:
        settings = Customization(arguments.settings).own_settings()
        if arguments.agent or arguments.dialect or arguments.model:
            settings["agents"] = _static_agents(arguments)
        for agent in settings.get("agents", []):
            if problem := _fault_in_public_url(agent["url"]):
                return _fail(
                    f"{'--agent' if arguments.agent else 'An agent in --settings'} {problem}"
                )
        extras = site_extras(settings, arguments.app, arguments.package, refresh=True)
        export_site(arguments.directory, extras)
    except (SetupError, BuildError) as error:
        return _fail(error)
    print(f"Wrote the site to {arguments.directory}")
    return 0


def _static_agents(arguments: argparse.Namespace) -> list[Agent]:
    from booth.server import SetupError
    from booth.wire.dialects import names

    if not arguments.agent:
        raise SetupError("--dialect and --model need --agent.")
    agent: Agent = {"url": arguments.agent}
    if dialect := arguments.dialect or (arguments.model and "openai"):
        if arguments.dialect and dialect not in names() and not arguments.app:  # which may add one
            raise SetupError(f"--dialect must be one of {', '.join(names())}.")
        agent["dialect"] = dialect
    models = [*dict.fromkeys(arguments.model)]
    if len(models) > 1:
        agent["switchable"] = True
    return [agent | {"model": model} for model in models] or [agent]


def _fault_in_public_url(text: str) -> str | None:
    from urllib.parse import urlsplit

    wrong = "must be a URL like https://example.com/agent, or a path like /agent."
    try:
        url = urlsplit(text)
    except ValueError:
        return wrong
    if "@" in url.netloc:
        return "holds a password, which every visitor could read."
    is_absolute = url.scheme in ("http", "https") and url.hostname
    # `example.com/agent` and `localhost/agent` are hosts with no scheme, and `api/agent` is a path.
    first = url.path.partition("/")[0]
    is_host = first == "localhost" or ":" in first or "." in first.strip(".")
    is_path = not (url.scheme or url.netloc or is_host)
    return None if is_absolute or is_path else wrong


def _replay(arguments: argparse.Namespace) -> int:
    from booth.chat.replay import replay

    stream = arguments.stream.read_bytes()
    request = arguments.request.read_bytes() if arguments.request else None
    try:
        thread = replay(stream, request)
    except ValueError as error:
        return _fail(f"{arguments.request}: {error}")
    # JSON is UTF-8, whatever the terminal's encoding; half a surrogate pair becomes its escape.
    sys.stdout.buffer.write(thread.encode(errors="backslashreplace") + b"\n")
    sys.stdout.flush()
    return 0


def _fail(problem: object) -> int:
    print(f"booth: {problem}", file=sys.stderr)
    return 1

"""A Pydantic AI agent, through Pydantic AI's own AG-UI adapter."""

import dataclasses
import json
import re
from collections.abc import AsyncGenerator, Callable, Sequence
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel
from pydantic_ai import DeferredToolRequests
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import Model
from pydantic_ai.ui import NativeEvent, StateDeps, StateHandler
from pydantic_ai.ui.ag_ui import AGUIAdapter

from booth.mcp_apps import proxy
from booth.server.agents import Agent, event_of, finalizing, page_notes, with_defaults
from booth.server.agents.models import CheckedModel, RunFailure, explain
from booth.server.errors import SetupError
from booth.server.visitors import current_user
from booth.wire.events import Event
from booth.wire.messages import RunInput, text_of

CHINESE = re.compile("[\u4e00-\u9fff]")


def adapt(agent: AbstractAgent[Any, Any]) -> Agent:
    make_deps = _deps_factory(agent.deps_type)
    try:
        make_deps()
    except TypeError:
        raise SetupError(
            f"Booth cannot make this agent's deps ({agent.deps_type.__name__}). Give their fields"
            " defaults, or serve a function that returns"
            " booth.server.agents.for_pydantic_ai.run_agent(agent, request, deps=...)."
        ) from None
    return lambda run, _: run_agent(agent, run, deps=make_deps())


def _deps_factory(deps_type: Any) -> Callable[[], object]:
    """Each run gets deps of its own, into which the adapter puts the page's state."""
    if deps_type in (object, None, type(None)):
        return lambda: None
    cls = get_origin(deps_type) or deps_type
    if not (dataclasses.is_dataclass(cls) and "state" in cls.__dataclass_fields__):
        return lambda: deps_type()
    state_type = next(iter(get_args(deps_type)), None) if cls is StateDeps else None
    state_type = state_type or get_type_hints(cls)["state"]
    is_model = isinstance(state_type, type) and issubclass(state_type, BaseModel)
    return lambda: deps_type(state=state_type.model_construct() if is_model else {})


class _CheckEndings(AbstractCapability[Any]):
    def get_wrapper_model(self, model: Model) -> Model:
        return CheckedModel(model)


async def run_agent(
    agent: AbstractAgent[Any, Any],
    request: RunInput,
    *,
    deps: object = None,
    notes: Sequence[str] = (),
    include_usage: bool = True,
    **options: Any,
) -> AsyncGenerator[Event]:
    """One run's events, with approvals and the page's tools, context and state.

    `notes` are further instructions. `options`, such as `model` and `toolsets`, go to the run.
    """
    if asked := proxy.request_of(request):
        from booth.server.agents import mcp_apps  # slow to import, and needs the mcp extra

        servers = mcp_apps.servers_in([*agent.toolsets, *(options.get("toolsets") or ())])
        for event in proxy.events_for(request, await mcp_apps.answer(asked, [*servers])):
            yield event
        return
    takes_state = isinstance(deps, StateHandler)
    fields = with_defaults(request) | ({} if takes_state else {"state": {}})
    run_input = AGUIAdapter.build_run_input(json.dumps(fields).encode())
    adapter = AGUIAdapter(agent, run_input, include_usage=include_usage)
    failure: RunFailure | None = None

    async def native_events() -> AsyncGenerator[NativeEvent]:
        nonlocal failure
        try:
            stream = adapter.run_stream_native(
                output_type=[agent.output_type, DeferredToolRequests],
                deps=deps,
                instructions=[*notes, *page_notes(request, with_state=not takes_state)],
                user_id=current_user(),
                capabilities=[_CheckEndings(), *options.pop("capabilities", ())],
                **options,
            )
            async with finalizing(stream) as events:
                async for event in events:
                    yield event
        except Exception as error:  # the adapter would send its text, which may hold a key
            failure = explain(error, _language(request))
            raise failure from None

    async with finalizing(adapter.transform_stream(native_events())) as events:
        async for each in events:
            event = event_of(each)
            if failure and event["type"] == "RUN_ERROR":
                event["code"] = failure.code
            yield event


def _language(request: RunInput) -> str:
    asked = [text_of(each["content"]) for each in request["messages"] if each["role"] == "user"]
    return "zh" if asked and CHINESE.search(asked[-1]) else "en"

"""Finds the adapter for an agent object. A framework is imported only if the object is its own."""

import inspect
import sys
from importlib import import_module
from typing import NamedTuple

from booth.server.agents import Agent
from booth.server.agents.functions import function_agent
from booth.server.errors import SetupError

PYTHON = sys.version_info[:2]


class Framework(NamedTuple):
    name: str
    classes: tuple[str, ...]  # as PACKAGE.NAME, whichever of its modules defines the class
    module: str  # of ours, with an `adapt(agent)`
    requirement: str
    newest_python: tuple[int, int] | None = None


FRAMEWORKS = (
    Framework(
        "Pydantic AI",
        ("pydantic_ai.AbstractAgent",),
        "for_pydantic_ai",
        "'pydantic-ai-slim[ag-ui]'",
    ),
    Framework(
        "LangGraph",
        ("langgraph.CompiledStateGraph", "ag_ui_langgraph.LangGraphAgent"),
        "for_langgraph",
        "ag-ui-langgraph fastapi",
        newest_python=(3, 14),
    ),
    Framework("Agno", ("agno.Agent",), "for_agno", "'agno[os,agui]'"),
)


def adapt(agent: object) -> Agent:
    classes = {f"{cls.__module__.partition('.')[0]}.{cls.__name__}" for cls in type(agent).__mro__}
    for framework in FRAMEWORKS:
        if classes.intersection(framework.classes):
            try:
                module = import_module(f"booth.server.agents.{framework.module}")
            except ImportError as error:
                raise _missing_adapter(framework, error) from None
            adapted: Agent = module.adapt(agent)
            return adapted
    if "langgraph.StateGraph" in classes:
        raise SetupError("This graph is not compiled. Give what its compile() returns.")
    if "starlette.Starlette" in classes:
        raise SetupError("This is a web app, not an agent. Run it, and give its endpoint's URL.")
    if callable(agent) and not inspect.isclass(agent):
        return function_agent(agent)
    kind = (
        f"The class {agent.__name__}"
        if inspect.isclass(agent)
        else f"An object of type {type(agent).__name__}"
    )
    raise SetupError(
        f"{kind} is not an agent. Booth serves a Pydantic AI or Agno Agent, a compiled LangGraph"
        " graph, a function, or the URL of an AG-UI endpoint."
    )


def _missing_adapter(framework: Framework, error: ImportError) -> SetupError:
    advice = f"pip install {framework.requirement}"
    if framework.newest_python and framework.newest_python < PYTHON:
        needed, running = ("{}.{}".format(*each) for each in (framework.newest_python, PYTHON))
        advice = f"It needs Python {needed}, and this is {running}. On Python {needed}: {advice}"
    return SetupError(f"{framework.name}'s AG-UI adapter is missing ({error}). {advice}")

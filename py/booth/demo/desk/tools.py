"""The one agent, and its tools."""

from dataclasses import dataclass
from typing import Any

from pydantic_ai import Agent, FunctionToolset, RunContext

from booth.demo.database import Database
from booth.demo.desk import orders, tickets
from booth.demo.desk.assistant import Assistant
from booth.demo.desk.sessions import Session, Turn
from booth.demo.refusals import Refusal
from booth.server.agents.models import RunFailure

APPROVAL_QUESTION = ("Open this ticket?", "要创建这个工单吗？")


@dataclass
class Visit:
    database: Database
    assistant: Assistant
    session: Session
    turn: Turn
    sources: dict[int, str]  # the title of each passage found in this turn, by its number


TOOLS = FunctionToolset[Visit]()


@TOOLS.tool
async def lookup_order(context: RunContext[Visit], order_id: str) -> dict[str, Any]:
    """Look up one order by its number, such as A-1024."""
    visit = context.deps
    return await visit.database.read(orders.find, order_id, visit.turn.language)


@TOOLS.tool
async def list_orders(context: RunContext[Visit]) -> dict[str, Any]:
    """List all orders. The page shows them as a table, so do not repeat the rows."""
    visit = context.deps
    return {"orders": await visit.database.read(orders.listed, visit.turn.language)}


@TOOLS.tool
async def search_knowledge(context: RunContext[Visit], query: str) -> dict[str, Any]:
    """Search the knowledge base, in the customer's language. Some passages may be unrelated."""
    visit = context.deps
    found = dict(enumerate(await visit.assistant.search(query), len(visit.sources) + 1))
    visit.sources.update({no: passage.title for no, passage in found.items()})
    return {"passages": [{"no": no, **passage._asdict()} for no, passage in found.items()]}


@TOOLS.tool(requires_approval=True)
async def open_ticket(
    context: RunContext[Visit], subject: str, details: str = ""
) -> dict[str, Any]:
    """Open a support ticket. The page asks the customer to approve, so do not ask first."""
    visit, call = context.deps, context.tool_call_id or ""
    try:
        return await visit.database.write(
            tickets.open_for_call, visit.session, visit.turn, call, subject, details
        )
    except Refusal as locked:
        raise RunFailure(locked.text(visit.turn.language), locked.code) from None


@TOOLS.tool
async def list_tickets(context: RunContext[Visit]) -> dict[str, Any]:
    """List this customer's newest support tickets."""
    visit = context.deps
    return {"tickets": await visit.database.read(tickets.listed, visit.session.visitor)}


AGENT = Agent(
    name="desk",
    deps_type=Visit,
    toolsets=[TOOLS],
    instructions=(
        "You work at a shop's help desk. Answer briefly, in the customer's language. "
        "Take facts about orders and policies from your tools only, and cite passages as [1]. "
        "If the tools have no answer, say that you do not know. "
        "Never claim that a ticket exists unless the tool gave its number. "
        "Warehouse codes are internal: do not mention them."
    ),
)

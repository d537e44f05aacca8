from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from deepagents import create_deep_agent
from fastapi import FastAPI
from langgraph.checkpoint.memory import InMemorySaver
from on_langgraph import model
from script import refund

app, saver = FastAPI(), InMemorySaver()
graph = create_deep_agent(model, [refund], interrupt_on={"refund": True}, checkpointer=saver)
add_langgraph_fastapi_endpoint(app, LangGraphAgent(name="shop", graph=graph), "/approval")

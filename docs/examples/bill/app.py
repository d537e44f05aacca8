from functools import partial

from pydantic import PositiveInt

from booth.app import App, Chat, ToolCall, h

app = App()


@app.tool
def split_bill(total: float, people: PositiveInt) -> str:
    """Work out what each person pays."""
    return f"${total / people:.2f} each"


@app.action
def add_tip(total: float, people: int, chat: Chat) -> None:
    chat.send(f"Split {total * 1.15:.2f} between {people}")


@app.tool_card("split_bill")
def bill(call: ToolCall):
    head = h("div", h("b", "Bill"), h("span", call.result or "…"), class_="card-head")
    facts = [h("p", f"{name.title()}: {value}") for name, value in call.args.items()]
    tip = h("button", "Add a 15% tip", on_click=partial(add_tip, **call.args))
    return h("div", head, facts, call.status == "done" and tip, class_="card")

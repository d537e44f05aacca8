"""What a press tells the agent. It is a user message, since every backend reads those."""

from datetime import UTC, datetime

from booth.a2ui.expressions import Evaluator
from booth.a2ui.model import as_object, as_text
from booth.a2ui.painter import Press
from booth.a2ui.surfaces import Surface
from booth.wire.a2ui import PERFORMED
from booth.wire.jsontext import dump_json
from booth.wire.messages import UserMessage
from booth.wire.tolerance import JsonObject


def message_for(
    surface: Surface,
    press: Press,
    evaluator: Evaluator,
    message_id: str,
    at: float,
    is_relayed: bool,
) -> UserMessage:
    component, scope, event, label, _ = press
    name, given = as_text(event.get("name")), as_object(event.get("context"))
    context = {key: evaluator.value(value, scope) for key, value in given.items()}
    action = {
        "name": name,
        "surfaceId": surface.id,
        "sourceComponentId": component["id"],
        "context": context,
        "timestamp": datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds"),
    }
    if said := evaluator.text(event.get("userMessage"), scope):
        action["userMessage"] = said
    props: JsonObject = {"a2uiAction": {"userAction": action}}
    text = " ".join((said or label or name).split())
    # The middleware writes this same sentence for the model, which must not read it twice.
    if not is_relayed:
        text += (
            f'{PERFORMED}{name}" on surface "{surface.id}" (component: {component["id"]}).'
            f" Context: {dump_json(context)}"
        )
    if surface.sends_model:
        models = {surface.id: evaluator.model}
        props["a2uiClientDataModel"] = {"version": surface.version, "surfaces": models}
        text += "" if is_relayed else f"\nData model: {dump_json(evaluator.model)}"
    return {
        "id": message_id,
        "role": "user",
        "content": evaluator.counted(text),
        "metadata": {"forwardedProps": props},
    }

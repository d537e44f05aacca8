"""An MCP App. The scene also stands in for its MCP server."""

from importlib.resources import files

from booth.demo.scenes.turn import Scene, Script, Turn, new_call, new_id, result
from booth.mcp_apps.proxy import Reply
from booth.mcp_apps.resource import MIME_TYPE
from booth.wire.tolerance import JsonObject

URI = "ui://tea-order/form.html"
CENTS_PER_PACK = 1250


def play(turn: Turn) -> Script:
    call = new_call("order_form", packs=2)
    yield from turn.call(call)
    yield result(call.id, "The form is shown.")
    shown = {"content": [], "structuredContent": {"centsPerPack": CENTS_PER_PACK}}
    yield {
        "type": "ACTIVITY_SNAPSHOT",
        "messageId": new_id("app"),
        "activityType": "mcp-apps",
        "content": {"resourceUri": URI, "toolInput": call.arguments, "result": shown},
    }
    yield from turn.say(
        "This form is an MCP App: a page that came with the tool. It runs in a sandbox, apart from"
        " your conversations, and has to ask you before it calls a tool. No real order is placed.",
        "这个表单是一个 MCP 应用，也就是工具自带的页面。它在沙箱中运行，接触不到你的对话，"
        "调用工具前必须先征得你的同意。不会产生真实订单。",
    )


def serve(request: JsonObject) -> Reply:
    match request:
        case {"method": "resources/read", "params": {"uri": uri}} if uri == URI:
            html = files(__package__).joinpath("mcp_app.html").read_text("utf-8")
            return Reply({"contents": [{"uri": URI, "mimeType": MIME_TYPE, "text": html}]})
        case {"method": "tools/call", "params": {"name": "place_order", "arguments": order}}:
            return Reply({"content": [], "structuredContent": {"pretended": order}})
    return Reply({"error": "The demo has no such app or tool."})


SCENE = Scene(play, ("Order tea in an app", "在应用里订茶"))

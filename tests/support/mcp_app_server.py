"""A real MCP server with an app, the demo's order form: `python mcp_app_server.py`."""

from importlib.resources import files

from mcp.server.mcpserver import Context, MCPServer

URI = "ui://tea-order/form.html"


def make_server(orders):
    server = MCPServer("tea", log_level="ERROR")

    @server.resource(URI, mime_type="text/html;profile=mcp-app")
    def form() -> str:
        return files("booth.demo.scenes").joinpath("mcp_app.html").read_text("utf-8")

    @server.resource("notes://private")
    def notes() -> str:
        return "Not for visitors"

    @server.tool(meta={"ui": {"resourceUri": URI}})
    def order_form(packs: int) -> dict[str, int]:
        return {"centsPerPack": 300}

    @server.tool(meta={"ui": {"visibility": ["app"]}})
    def place_order(packs: int) -> str:
        orders.append(packs)
        return "Ordered"

    @server.tool(meta={"ui": {"visibility": ["model"]}})
    def refund() -> str:
        return "Refunded"

    @server.tool()
    def client_extensions(context: Context) -> str:
        return str(context.client_capabilities.extensions)

    return server


if __name__ == "__main__":
    make_server([]).run()

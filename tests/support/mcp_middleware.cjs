// An agent behind AG-UI's MCP Apps middleware, on loopback: node mcp_middleware.cjs AGENT MCP_SERVER
const { createServer } = require("node:http");
const { json } = require("node:stream/consumers");
const { HttpAgent } = require("@ag-ui/client");
const { MCPAppsMiddleware } = require("@ag-ui/mcp-apps-middleware");

const [agent, url] = process.argv.slice(2);
const middleware = new MCPAppsMiddleware({ mcpServers: [{ type: "http", url }] });
const server = createServer(async (request, response) => {
  const input = await json(request);
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  middleware.run(input, new HttpAgent({ url: agent })).subscribe({
    next: (event) => response.write(`data: ${JSON.stringify(event)}\n\n`),
    error: (error) => (console.error(error), response.end()),
    complete: () => response.end(),
  });
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/`));

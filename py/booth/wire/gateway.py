"""The names that the page and the run gateway agree on."""

GATEWAY_HEADER = "Booth-Gateway"
VISITOR_HEADER = "Booth-Visitor"
CURSOR_HEADER = "Last-Event-ID"
STOP_PATH = "/stop"
STOPPED_CODE = "booth.stopped"
TOKEN_CODE = "booth.token"

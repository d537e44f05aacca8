"""AG-UI: the page's own terms, so nothing needs translating."""

import re

from booth.wire.decode import AG_UI
from booth.wire.dialects.dialect import Dialect, Request, RunContext
from booth.wire.jsontext import dump_json
from booth.wire.stream import Decode

_RUN_EVENT = re.compile(r'"type"\s*:\s*"RUN_')


class AgUi(Dialect):
    name = "agui"
    can_branch = can_attach = can_resume = can_use_page_tools = True
    frame_decoder = AG_UI
    desk_path = "agent"

    def request(self, run: RunContext) -> Request:
        return Request(run.url, dump_json(run.input))

    def translator(self, run: RunContext) -> Decode:
        return AG_UI.decode

    def recognizes(self, capture: str) -> bool:
        return bool(_RUN_EVENT.search(capture))


DIALECT = AgUi()

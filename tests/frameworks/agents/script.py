"""What every scripted model does, and the log of what it saw and what ran.

The model refunds each order that the last message names, then repeats what the tools said.
This folder runs in each framework's own environment, so it imports nothing of Booth's.
"""

import json
import os
import re
from pathlib import Path
from uuid import uuid4

HELD_ORDER = "H-1"


def log(**record):
    if path := os.environ.get("BOOTH_TEST_LOG"):
        with open(path, "a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")


def respond(turns):
    """Given (role, text) pairs: the pieces of an answer, and the calls as (id, arguments)."""
    log(saw=turns)
    asked = max(at for at, (role, _) in enumerate(turns) if role == "user")
    results = [text for role, text in turns[asked:] if role == "tool"]
    orders = [] if results else re.findall(r"[A-Z]-\d+", turns[asked][1])
    calls = [(f"call_{uuid4().hex[:8]}", {"order": each, "notify": True}) for each in orders]
    if calls:
        return [], calls
    said = ["The tool said: ", " / ".join(results)] if results else ["Hello."]
    return [f"answer-{uuid4().hex[:8]} ", *said], []


def refund(order: str, notify: bool = True) -> str:
    """Refunds an order."""
    log(ran={"order": order, "notify": notify})
    if order == HELD_ORDER:  # until the test closes the other end of this pipe
        Path(os.environ["BOOTH_TEST_LOG"]).with_name("pipe").read_bytes()
    return f"Refunded {order}"

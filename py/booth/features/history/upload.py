"""Moves a conversation from this browser to the server."""

from booth.browser.platform.bridge import new_id
from booth.browser.store.local_store import LocalStore
from booth.chat.thread import Thread
from booth.features.history.api import Api
from booth.features.history.attachments import Attachments
from booth.storage.archive import Unreadable, write_thread
from booth.storage.exports import at_rest
from booth.storage.journal import Journal
from booth.storage.search import search_text
from booth.storage.store import Conflict, Record, StorageFailed, Summary, status_of
from booth.storage.sync import write_of
from booth.wire.jsontext import dump_json


async def upload(summary: Summary, local: LocalStore, api: Api, attachments: Attachments) -> bool:
    """The browser's copy is erased only once the server has it. False if it has to stay."""

    async def send(summary: Summary, records: list[Record], thread: Thread) -> None:
        write = write_of(summary, [*map(str, records)], search_text(thread), thread)
        attachments.take_out(summary.id, write)
        await api("POST", "records", write)

    try:
        if records := await local.read(summary.id):
            thread = await Journal(summary.id, local).catch_up(Thread(summary.id))
            try:
                await send(summary, records, thread)
            except Conflict:  # another browser had a conversation with this id
                thread = at_rest(thread)._replace(id=new_id(), session_id="")
                whole = Record(1, "checkpoint", 0, dump_json(write_thread(thread)))
                copy = summary._replace(id=thread.id, session="", status=status_of(thread))
                await send(copy, [whole], thread)
        else:
            await api("PUT", "summary", {"summary": summary, "changed": []})
        await local.erase(summary.id, stores=("threads", "records", "words"))
    except StorageFailed, Unreadable:
        return False
    return True

"""For the tests of stored conversations: the sidebar, IndexedDB, and waiting on either."""

import json
import time
from pathlib import Path

from playwright.sync_api import expect

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"

# Keys begin with the agent's URL, which is left out here.
_READ = """async () => {
  const done = (request) => new Promise((ok) => (request.onsuccess = () => ok(request.result)));
  const db = await done(indexedDB.open("booth")), stores = {};
  const transaction = db.transaction(db.objectStoreNames);
  for (const name of db.objectStoreNames) {
    const store = transaction.objectStore(name);
    const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(done));
    stores[name] = keys.map((key, at) => [key.slice(1), values[at]]);
  }
  db.close();
  return stores;
}"""
_WRITE = """async ([agent, stores]) => {
  const request = indexedDB.open("booth");
  await new Promise((ok) => (request.onsuccess = ok));
  const transaction = request.result.transaction(Object.keys(stores), "readwrite");
  for (const [name, rows] of Object.entries(stores))
    for (const [key, value] of rows) transaction.objectStore(name).put(value, [agent, ...key]);
  await new Promise((ok) => (transaction.oncomplete = ok));
  request.result.close();
}"""
# Lets a test move the clock on, and makes long timers fire at once for those begun in a `hurry`.
CLOCK = """{
  const now = Date.now, wait = setTimeout;
  Object.assign(window, { ahead: 0, hurry: [] });
  Date.now = () => now() + ahead * 1000;
  window.setTimeout = (f, ms, ...rest) =>
    wait(f, ms > hurry[0] * 1000 && ms < hurry[1] * 1000 ? 500 : ms, ...rest);
}"""


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return result


def stored(chat):
    return chat.page.evaluate(_READ)


def store(chat, agent, **stores):
    chat.page.evaluate(_WRITE, [agent, stores])


def holds(chat, text, name="records"):
    return any(text in value for _, value in stored(chat)[name])


def wait_until_saved(chat):
    """Until no stored thread is marked as running."""

    def is_saved():
        statuses = {json.loads(text)["status"] for _, text in stored(chat)["threads"]}
        return statuses and "running" not in statuses

    until(is_saved)
    return chat


def words(chat):
    return [each["content"] for each in chat.thread()["messages"] if each.get("content")]


def wait_for_words(chat, *expected):
    try:
        until(lambda: words(chat) == [*expected], 30)
    finally:
        assert words(chat) == [*expected]


def titles(chat):
    return chat.page.locator("#sidebar .thread > a")


def new_chat(chat):
    chat.page.locator("[data-action=new]").click()
    expect(chat.transcript.locator("[data-role]")).to_have_count(0)
    return chat


def switch(chat, title):
    link = titles(chat).filter(has_text=title)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")
    return chat


def choose(chat, title, action):
    row = chat.page.locator("#sidebar .thread").filter(has_text=title).first
    row.hover()
    row.get_by_role("button", name="Options").click()
    row.get_by_role("button", name=action).click()


def pick(chat, button, *files):
    """Each file is a name and its bytes."""
    with chat.page.expect_file_chooser() as chooser:
        chat.button(button).click()
    chooser.value.set_files([{"name": n, "mimeType": "", "buffer": data} for n, data in files])


def settings(**values):
    """A script that gives the page these settings, until `set_settings` replaces them."""
    return f"""{{
      const real = fetch, first = {json.dumps(json.dumps(values))};
      window.fetch = (url, ...rest) => String(url).endsWith("settings.json")
        ? Promise.resolve(new Response(localStorage.settings ?? first)) : real(url, ...rest);
    }}"""


def set_settings(chat, **values):
    chat.page.evaluate("(text) => { localStorage.settings = text; }", json.dumps(values))
    return chat

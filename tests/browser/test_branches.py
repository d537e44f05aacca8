from playwright.sync_api import expect

from support.keeping import wait_for_words, wait_until_saved, words
from support.puppet import STARTED, delta, opening, said


def sent(puppet):
    return [message["content"] for message in puppet.requests[-1]["messages"]]


def press(chat, name, role):
    message = chat.transcript.locator(f'[data-role="{role}"]').last
    message.hover()
    message.get_by_role("button", name=name, exact=True).click()


def test_retry_regenerate_and_edit_each_make_a_branch_and_overwrite_nothing(chat, puppet):
    puppet.run(*said("Hello", "hello"))
    chat.ask("Hi")
    puppet.reply().send(STARTED, opening(), delta("Par")).end()
    chat.ask("Why?")

    puppet.run(*said("Because", "a"))
    chat.button("Retry").click()
    wait_for_words(chat, "Hi", "Hello", "Why?", "Because")
    assert sent(puppet) == ["Hi", "Hello", "Why?"]

    puppet.run(*said("Since", "b"))
    press(chat.wait_for("idle"), "Regenerate", "assistant")
    wait_for_words(chat, "Hi", "Hello", "Why?", "Since")

    puppet.run(*said("Now", "c"))
    press(chat.wait_for("idle"), "Edit", "user")
    chat.page.get_by_label("Edit message").fill("When?")
    chat.button("Save").click()
    wait_for_words(chat, "Hi", "Hello", "When?", "Now")
    assert sent(puppet) == ["Hi", "Hello", "When?"]

    expect(wait_until_saved(chat).reload().transcript).to_contain_text("4 / 4")
    for answer in ("Since", "Because", "Par"):
        chat.button("Previous version").click()
        wait_for_words(chat, "Hi", "Hello", "Why?", answer)
    expect(chat.alerts).to_contain_text("incomplete")
    chat.button("Next version").click()
    expect(chat.transcript).to_contain_text("2 / 4")
    puppet.run(*said("Fine", "d"))
    chat.ask("Thanks")
    assert sent(puppet) == ["Hi", "Hello", "Why?", "Because", "Thanks"]
    assert (words(chat)[-1], len(puppet.requests)) == ("Fine", 6)

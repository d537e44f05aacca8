"""What an owner can change about the page, and its languages."""

import json

from playwright.sync_api import expect

from support.axe import axe_script, violations
from support.puppet import STARTED, said
from support.servers import BoothProcess


def test_an_owner_words_and_styles_the_page_and_hides_what_is_for_developers(
    tmp_path, visit, puppet
):
    (tmp_path / "words").mkdir()
    (tmp_path / "words/en.po").write_text('msgid "New chat"\nmsgstr "New enquiry"\n')
    (tmp_path / "words/fr.po").write_text('msgid "Send"\nmsgstr "Envoyer"\n')
    (tmp_path / "brand.css").write_text(".welcome h2 { color: rgb(1, 2, 3); }")
    settings = {"developer": False, "welcome": {"en": "Hello!", "fr": "Bonjour !"}}
    settings |= {"translations": "words", "stylesheet": "brand.css"}
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    with BoothProcess("--agent", puppet.url, "--settings", tmp_path / "settings.json") as server:
        chat = visit(f"{server.url}/")
        page = chat.page
        assert str(tmp_path) not in page.request.get(f"{server.url}/settings.json").text()
        expect(page.locator(".welcome p")).to_have_text("Hello!")
        expect(page.locator(".welcome h2")).to_have_css("color", "rgb(1, 2, 3)")
        expect(chat.button("New enquiry")).to_be_visible()
        assert chat.button("Inspector").count() == 0

        page.get_by_label("Language").select_option(label="Français")
        expect(page.locator(".welcome p")).to_have_text("Bonjour !")
        puppet.reply().send(STARTED, {"type": "RUN_ERROR", "message": "KeyError: 'db'"}).end()
        chat.composer.fill("Salut")
        chat.button("Envoyer").click()
        expect(chat.alerts).to_contain_text("That did not work.")
        assert "KeyError" not in page.locator("body").inner_text()


def test_a_visit_in_arabic_fetches_only_arabic_and_runs_right_to_left(visit, puppet):
    chat = visit(agent=puppet.url, context={"locale": "ar-EG"}, script=axe_script())
    page = chat.page
    fetched = page.evaluate("performance.getEntriesByType('resource').map(it => it.name)")
    assert [url.split(".")[-3] for url in fetched if "/wording." in url] == ["ar"]
    puppet.run(*said("أهلاً"))
    chat.ask("مرحباً")
    expect(page.get_by_role("textbox", name="الرسالة")).to_be_visible()
    left_of = lambda selector: page.locator(selector).bounding_box()["x"]  # noqa: E731
    assert left_of(".bubble") < left_of("#main") + 600 < left_of("#sidebar")
    assert violations(page) == []

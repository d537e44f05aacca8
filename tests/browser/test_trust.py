"""Which agent a link may choose, and the token that a server may ask for."""

import pytest
from playwright.sync_api import expect

from support.keeping import holds, until, wait_for_words
from support.proxy import serve_proxy
from support.puppet import FINISHED, STARTED, closing, delta, opening, said, serve_puppet
from support.servers import BoothProcess


@pytest.fixture
def url(puppet):
    """The puppet, at an address that the page does not take for its own machine."""
    with serve_proxy(puppet.url, "127.0.0.2") as proxy:
        yield proxy.url


def test_a_link_to_another_origin_needs_consent_which_is_for_that_agent_only(visit, puppet, url):
    requests = []
    chat = visit(agent=url)
    chat.page.on("request", lambda request: requests.append(request.url))
    chat.reload()
    expect(chat.transcript).to_contain_text(url)
    expect(chat.composer).to_be_hidden()
    assert [each for each in requests if each.startswith(url)] == []

    chat.button("Trust this agent").click()
    puppet.run(*said("Hello"))
    wait_for_words(chat.send("Hi"), "Hi", "Hello")
    wait_for_words(chat.reload(), "Hi", "Hello")

    other = visit(agent=f"{url}/other", beside=chat)
    other.button("No, leave").click()
    expect(other.page.locator("html[data-run=idle] #message")).to_be_visible()
    assert "agent=" not in other.page.url


def test_a_message_written_before_consent_is_handed_back_and_not_sent(visit, puppet, url):
    chat, held = visit(agent=url), []
    chat.page.route("**/settings.json", lambda route: held.append(route))
    chat.page.reload()
    chat.send("My password")
    until(lambda: chat.page.evaluate("1") and held)[0].continue_()
    chat.button("Trust this agent").click()
    expect(chat.composer).to_be_visible()
    expect(chat.composer).to_have_value("My password")
    assert puppet.requests == []


def use_token(chat, token):
    chat.page.get_by_label("This server needs an access token").fill(token)
    chat.button("Use token").click()


def test_the_token_is_asked_for_goes_to_no_other_agent_and_rejoins_a_run(visit, puppet):
    token = "a-long-enough-token-for-a-test"
    with (
        serve_puppet() as agent,
        BoothProcess("--agent", agent.url, env={"BOOTH_TOKEN": token}) as server,
    ):
        chat = visit(f"{server.url}/")
        chat.ask("Go")
        with chat.page.expect_response("**/api/agent") as refused:
            use_token(chat, "wrong")
        assert (refused.value.status, chat.settled()["outcome"]) == (401, "error")
        reply = agent.reply().send(STARTED, opening(), delta("Half"))
        use_token(chat, token)
        until(lambda: holds(chat, "Half"))
        url = chat.page.url

        puppet.run(*said("Hello"))
        chat.open(f"{server.url}/?agent={puppet.url}").ask("Hi")
        assert "Authorization" not in puppet.headers[0]

        chat = visit(url, beside=chat)  # the token was the other tab's
        use_token(chat, token)
        reply.send(delta(" and half"), closing(), FINISHED).end()
        wait_for_words(chat, "Go", "Half and half")
        assert len(agent.requests) == 1


def test_a_token_and_trust_belong_to_the_user_who_gave_them(visit, puppet, url):
    def sign_in(owner):
        chat.page.route("**/settings.json", lambda route: route.fulfill(json={"owner": owner}))
        chat.reload()

    chat = visit(agent=url)
    sign_in("ada")
    chat.button("Trust this agent").click()
    puppet.reply(401).write(b'{"message": "Who is it?", "code": "booth.token"}').end()
    chat.ask("Hi")
    puppet.run(*said("Hello"))
    use_token(chat, "adas")
    wait_for_words(chat, "Hi", "Hello")

    sign_in("bo")
    chat.button("Trust this agent").click()
    puppet.run(*said("Hello again", "n"))
    expect(chat.send("Me too").answers.last).to_contain_text("Hello again")
    assert [each["Authorization"] for each in puppet.headers] == [None, "Bearer adas", None]


def test_a_request_names_the_agent_and_the_user_that_the_page_was_loaded_for(visit):
    chat = visit()
    settings = {"owner": "ada", "agents": [{"url": "api/agent", "id": "gone"}]}
    chat.page.route("**/settings.json", lambda route: route.fulfill(json=settings))
    with chat.reload().page.expect_response("**/api/agent") as refused:
        chat.send("Hi")
    headers = refused.value.request.headers
    assert (headers["booth-agent"], headers["booth-owner"]) == ("gone", "ada")
    assert (refused.value.status, chat.settled()["outcome"]) == (409, "error")

from booth.storage import exports
from chat.driver import Page, event, text


def test_an_export_lists_the_sources_that_each_answer_cites():
    listed = [
        {"title": "Unused"},
        {"title": "A\n```<b>", "url": "https://a.example/"},
        "https://b.c",
    ]
    page = Page({"signals": ["sources"]})
    page.say().reply(*text("m", "Yes [2, 3] [4]."), event("CUSTOM", name="sources", value=listed))
    page.say().reply(*text("n", "No [1]."))
    assert exports.to_markdown(page.thread, "T").endswith(
        "Yes [2, 3] [4].\n\n````\n[2] A ```<b> https://a.example/\n[3] https://b.c\n````"
        "\n\n## User\n\nHello\n\n## Assistant\n\nNo [1].\n"
    )

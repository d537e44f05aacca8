from booth.view.window import MOST, Window
from chat.driver import STARTED, Page, event, text


def long_page(count):
    messages = [{"id": str(n), "role": "assistant", "content": "x"} for n in range(count)]
    return Page().say().hear(STARTED, event("MESSAGES_SNAPSHOT", messages=messages))


def test_moving_the_window_reaches_every_message_and_never_holds_many():
    timeline, window = long_page(1000).thread.timeline, Window()
    keys = window.keys(timeline, True)
    for move, more in ((window.show_older, "has_older"), (window.show_newer, "has_newer")):
        seen = set(keys)
        while getattr(window, more):
            move(timeline)
            keys = window.keys(timeline, False)
            assert keys == [str(int(keys[0]) + n) for n in range(len(keys))]
            assert len(keys) <= MOST + 1
            seen.update(keys)
        assert len(seen) == 1000


def test_new_messages_move_the_window_only_for_a_reader_who_follows():
    page, follower, reader = long_page(5), Window(), Window()
    for n in range(2 * MOST):
        timeline = page.hear(*text(f"new {n}", "x")).thread.timeline
        followed, read = follower.keys(timeline, True), reader.keys(timeline, False)
        assert (followed[-1], read[0]) == (f"new {n}", "0")
        assert max(len(followed), len(read)) <= MOST + 1
    assert reader.has_newer

"""What the drivers of Firefox and WebKit share."""

import json

PATIENCE = 120  # seconds
ENTER = "\ue007"
IDLE = "document.documentElement.dataset.run === 'idle'"


def text_of(selector):
    return f"document.querySelector('{selector}')?.textContent"


class WebDriver:
    """A subclass has `open`, `reload`, `run_async`, `type` and `click`."""

    def until(self, expression):
        """The value of a JavaScript expression, once that is truthy."""
        return self.run_async(f"""
            const done = arguments[0], look = () => {{
                const value = {expression};
                value ? done(value) : setTimeout(look, 20);
            }};
            look();
        """)

    def started(self):
        """Waits for the page to start, or fails with the loader's notice."""
        alert = text_of("[data-run=loading] [role=alert]")
        outcome = self.until(f"document.documentElement.dataset.run !== 'loading' || {alert}")
        assert outcome is True, outcome

    def press(self, label):
        """Clicks the button with this text, once it is there and enabled."""
        buttons = "[...document.querySelectorAll('button:enabled')]"
        button = f"{buttons}.find((button) => button.textContent === {json.dumps(label)})"
        self.until(f"{button}?.toggleAttribute('data-to-press', true)")
        self.click("[data-to-press]")
        self.run_async(
            "document.querySelector('[data-to-press]')?.removeAttribute('data-to-press');"
            "arguments[0]()"
        )

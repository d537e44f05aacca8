"""What the drivers of Firefox and WebKit share."""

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

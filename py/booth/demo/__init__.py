"""The demo: what `booth serve` runs when it is given no agent."""

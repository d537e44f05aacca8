"""The desk and the showcase: what `booth serve` runs when it is given no agent."""

"""The canvas's document in the state, its versions, and merging. See docs/canvas.md."""

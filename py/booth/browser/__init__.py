"""The thin edge: the only layer that touches the network, the DOM and storage."""

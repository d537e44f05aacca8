"""What goes over the network, for both ends: framing, event models and the dialects."""

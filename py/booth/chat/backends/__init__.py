"""What differs between agent frameworks: how each asks, is answered, and keeps its history."""

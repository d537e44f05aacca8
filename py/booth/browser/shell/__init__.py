"""The page around the conversation: its frame loop, its listeners and its built-in controls."""

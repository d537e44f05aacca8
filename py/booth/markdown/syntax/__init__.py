"""The grammar: what the text means, before anything is drawn."""

"""The knowledge base: indexing, and search by words and by meaning."""

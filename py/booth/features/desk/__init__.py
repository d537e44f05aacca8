"""The pages for a desk: its knowledge base, its service line and its sessions."""

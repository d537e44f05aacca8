"""The stored format of a conversation, its migrations, and exports."""

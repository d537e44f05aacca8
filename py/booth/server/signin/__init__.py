"""The ways of learning who is signed in. `oidc` and `tokens` are imported only when used."""

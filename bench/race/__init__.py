"""A black-box browser benchmark for AG-UI chat clients. See ../README.md."""

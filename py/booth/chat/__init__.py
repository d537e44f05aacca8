"""A thread as a frozen value, and the pure reducer that takes it from one to the next."""

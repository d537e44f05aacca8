"""Runs that outlive their connection: logged, joined, resumed and stopped."""

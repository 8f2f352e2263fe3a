"""Coroutines, threads and locks: what waits, and what is held meanwhile."""

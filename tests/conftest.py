"""Puts tests/ on the module path, so that every suite can import `support`."""

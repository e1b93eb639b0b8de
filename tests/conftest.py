"""Puts tests/ on the module path, so that every suite can import `support`."""

import signal

# A shell's background jobs ignore SIGINT, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

"""Posts into the home, each once, and out again: imports, undo, forget and topics."""

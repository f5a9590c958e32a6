"""Real-time Arabic dialect tagging."""

"""Streams timelines through real servers while breaking them, then checks that no count is wrong."""

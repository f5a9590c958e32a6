"""The HTTP interface and the live page."""

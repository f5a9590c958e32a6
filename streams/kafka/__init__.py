"""Kafka, a batch at a time."""

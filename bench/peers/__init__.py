"""Pipelines that a user could build instead. None of them drops repeats or survives a crash unharmed.

Each runs as `python -m bench.peers.NAME KAFKA REDIS TOPIC COUNT MODEL`, prints `ready` once it has its
partitions, and prints `done` once it has handled COUNT messages and Kafka has acknowledged its events.
"""

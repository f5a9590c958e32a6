"""Real Kafka and Redis servers on loopback."""

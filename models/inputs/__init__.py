"""Messages and files, as people bring them, into `Tweets`."""

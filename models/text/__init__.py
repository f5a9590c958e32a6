"""Text to normalised words, the language of those words, and their hashed features."""

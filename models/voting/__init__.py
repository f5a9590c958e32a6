"""Scores into votes, votes into tallies, tallies into labels."""

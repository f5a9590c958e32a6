"""The Faust worker: two agents, and what keeps them fed and watched."""

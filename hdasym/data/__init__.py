"""Real tables: reading them, clustering them, and advice."""

"""What every layer shares: array types, statuses, names and seeds."""

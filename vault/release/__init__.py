"""From per-case results to the summaries that may leave the vault."""

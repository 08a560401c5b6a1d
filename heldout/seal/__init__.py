"""The rules behind tries, probes and near-duplicates."""

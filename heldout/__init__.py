"""The vocabulary: configuration, cases, results, verdicts, checks and statistics."""

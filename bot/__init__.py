"""Slack: listeners, Block Kit views and delivery of the outbox."""

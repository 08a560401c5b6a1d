"""The monitoring cycle: taking in finished runs, asking for passes, and telling the team."""

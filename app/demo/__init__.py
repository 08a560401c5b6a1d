"""The demo, with the simulated models and the Slack stand-in that the tests also use."""

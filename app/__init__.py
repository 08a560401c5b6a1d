"""The wiring: command line, HTTP service, report and demo."""

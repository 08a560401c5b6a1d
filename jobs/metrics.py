"""What this process has done, for Prometheus.

Nothing here depends on what a model said. Tokens, latency and outcomes would let a tried prompt signal through them.
"""

from prometheus_client import Counter

CALLS = Counter("heldout_calls", "Requests to candidates, retries included.", ["model"])
CALL_FAILURES = Counter("heldout_call_failures", "Requests that met an outage, a timeout or a rate limit.", ["model"])
RUNS = Counter("heldout_runs", "Runs that this process steered to an end.", ["suite", "purpose", "status"])

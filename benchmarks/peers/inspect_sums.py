"""The same sums in Inspect AI, scored and logged: python inspect_sums.py URL CALLS CONCURRENCY"""

import sys
import tempfile

from inspect_ai import Task
from inspect_ai import eval as evaluate
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match

url, calls, concurrency = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
samples = [Sample(input=f"What is {n} + 1000?", target=str(n + 1000)) for n in range(calls)]
with tempfile.TemporaryDirectory() as logs:
    (log,) = evaluate(
        Task(dataset=samples, scorer=match(numeric=True)),
        model="openai-api/local/m",
        model_base_url=url,
        model_args={"api_key": "none"},
        max_connections=concurrency,
        log_dir=logs,
        display="none",
    )
    sys.exit(log.status != "success")

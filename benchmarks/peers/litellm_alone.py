"""Default litellm.acompletion and nothing else: python litellm_alone.py URL CALLS CONCURRENCY MODEL"""

import asyncio
import os
import sys

os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")

import litellm


async def main(url, calls, concurrency, model):
    numbers = iter(range(calls))

    async def caller():
        for n in numbers:
            messages = [{"role": "user", "content": f"What is {n} + 1000?"}]
            await litellm.acompletion(model=f"openai/{model}", api_base=url, api_key="none", messages=messages)

    await asyncio.gather(*(caller() for _ in range(concurrency)))


asyncio.run(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]))

"""Two real, weak models behind llama.cpp's server, on LegalBench's overruling task. Run with -s for the figures."""

import os
import subprocess

import pytest

from tests.real.gguf_from_hub import convert
from tests.support.databases import free_port
from tests.support.team import until

LLAMA_SERVER = os.environ.get("HELDOUT_TEST_LLAMA_SERVER")


@pytest.mark.skipif(not LLAMA_SERVER, reason="HELDOUT_TEST_LLAMA_SERVER does not name llama.cpp's llama-server")
def test_two_real_models_are_measured_on_real_text(team, shared_data, tmp_path):
    for millions in (135, 360):
        name, port = f"SmolLM2-{millions}M-Instruct", free_port()
        weights, log = tmp_path / f"{name}.gguf", tmp_path / f"{name}.log"
        convert(f"HuggingFaceTB/{name}", weights)
        command = [
            LLAMA_SERVER,
            "-m",
            weights,
            "--alias",
            name,
            "--port",
            str(port),
            "-c",
            "2048",
            "-np",
            "1",
            "-t",
            "1",
        ]
        with log.open("w") as output:
            team.processes.append(subprocess.Popen(command, stdout=output, stderr=output))
        until(lambda log=log: "listening on" in log.read_text() and "model loaded" in log.read_text())
        team.settings["models"][name] = {
            "model": f"openai/{name}",
            "api_base": f"http://127.0.0.1:{port}/v1",
            "size": millions / 1000,
            "concurrency": 1,
            "temperature": 0,
            "max_tokens": 16,
        }
    task = shared_data / "legal" / "overruling"
    capabilities = {"overruling": {"check": "text", "extract": r"(?i)\b(yes|no)\b", "bar": "low"}}
    team.suite("overruling", prompt_file=str(task / "base_prompt.txt"), capabilities=capabilities)

    added = team.heldout("add", "overruling", task / "test.tsv", "--yes", "--json")
    ran = team.heldout("run", "overruling", "--json")

    print(added.out, added.err, team.heldout("which", "overruling").out)
    assert ran.code == 0
    for candidate in ran.json["candidates"]:
        figures = candidate["capabilities"]["overruling"]
        assert (figures["cases"], candidate["served_models"]) == (added.json["sealed"], [candidate["name"]])
        assert 0 < figures["low"] < figures["score"] < figures["high"] < 1

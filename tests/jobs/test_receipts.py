"""Real scans, from a file to a verdict. The simulated readers know a receipt only by the image that they are sent."""

import base64
import json

import dateutil.parser

FIELDS = {"company": "fuzzy", "date": "date", "address": "fuzzy", "total": "number"}


def reader(receipts_by_image, rewrite):
    def read(messages):
        [url] = [part["image_url"]["url"] for part in messages[-1]["content"] if part["type"] == "image_url"]
        receipt = receipts_by_image[base64.b64decode(url.partition(",")[2])]
        return f"Here is what I read:\n```json\n{json.dumps(rewrite(receipt['fields']))}\n```"

    return read


def in_its_own_words(fields):
    day = dateutil.parser.parse(fields["date"], dayfirst=True)
    words = {"company": fields["company"].title(), "address": fields["address"].replace(",", " ").lower()}
    return words | {"date": f"{day:%B %d, %Y}", "total": f"RM {fields['total']}"}


def with_made_up_totals(fields):
    return fields | {"total": float(fields["total"]) + 1000.01}


def test_thirty_receipts_run_as_image_cases_with_four_fields(team, shared_data):
    source = shared_data / "receipts" / "cases.jsonl"
    receipts = map(json.loads, source.read_text(encoding="utf-8").splitlines())
    by_image = {(source.parent / receipt["image"]).read_bytes(): receipt for receipt in receipts}
    team.model("careless", reader(by_image, with_made_up_totals), size=1)
    team.model("careful", reader(by_image, in_its_own_words), size=2)
    capabilities = {field: {"check": check, "field": field} for field, check in FIELDS.items()}
    capabilities["invented"] = {"check": "grounded", "bar": "critical"}
    team.suite("receipts", prompt="Read this receipt.", locale="en_MY", capabilities=capabilities)

    added = team.heldout("add", "receipts", source, "--yes", "--no-anonymise", "--json")
    assert added.code == 0, added.err
    verdict = team.heldout("run", "receipts", "--json").json

    scores = {
        candidate["name"]: {name: (one["score"], one["cases"]) for name, one in candidate["capabilities"].items()}
        for candidate in verdict["candidates"]
    }
    assert scores["careful"] == dict.fromkeys(capabilities, (1, 30))
    assert scores["careless"] == scores["careful"] | {"total": (0, 30), "invented": (0, 30)}
    assert verdict["pick"] == "careful"
    assert "GARDENIA" not in json.dumps(team.server.requests), "the transcript would give the answer away"

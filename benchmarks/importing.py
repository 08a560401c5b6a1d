"""How fast `heldout add` imports a table, without anonymising.

    python -m benchmarks.importing [--format csv|jsonl|xlsx|yaml]

Each size goes into a fresh vault, through the real command in a process of its own. Rows are invented: about 250
characters of input, a number as the answer, a tag, and three rows to a matter. Exits 1 when a target is missed.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import openpyxl

SECONDS_FOR_10_000 = 10
TIMES_AS_LONG_FOR_100_000 = 12
MEGABYTES = 1000

PROGRAM = Path(sys.executable).with_name("heldout")
CONFIG = "suites:\n  slips:\n    capabilities:\n      net pay: {check: number}\n"
COLUMNS = ["input", "expected", "tags", "matter"]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def rows(count: int) -> Iterator[list[str]]:
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=chance.randint(3, 9))) for _ in range(5000)]
    for number in range(count):
        amount = str(chance.randrange(10**6, 10**8))
        text = f"Pay slip {number}. {' '.join(chance.choices(words, k=30))}. Net pay: {amount}"
        yield [text, amount, f"layout:{number % 5}", f"matter {number // 3}"]


def write(path: Path, count: int) -> None:
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in (COLUMNS, *rows(count)):
            sheet.append(row)
        book.save(path)
        return
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([COLUMNS, *rows(count)])
        else:
            lead = "- " if path.suffix == ".yaml" else ""
            file.writelines(f"{lead}{json.dumps(dict(zip(COLUMNS, row, strict=True)))}\n" for row in rows(count))


def measure(count: int, kind: str) -> Cost:
    with tempfile.TemporaryDirectory() as home:
        environ = {name: value for name, value in os.environ.items() if not name.startswith("HELDOUT_")}
        Path(home, "heldout.yaml").write_text(CONFIG)
        write(Path(home, f"cases.{kind}"), count)
        subprocess.run([PROGRAM, "init"], cwd=home, env=environ, check=True, capture_output=True)
        command = [str(PROGRAM), "add", "slips", f"cases.{kind}", "--yes", "--no-anonymise", "--json"]
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=home, env=environ, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as add:
            _, status, usage = os.wait4(add.pid, 0)
            wall = time.perf_counter() - started
            output, errors = add.communicate()
    if status or json.loads(output)["added"] != count:
        sys.exit(f"The import failed: {errors.decode()}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=["csv", "jsonl", "xlsx", "yaml"], default="csv")
    kind = parser.parse_args().format
    small, large = measure(10_000, kind), measure(100_000, kind)
    for count, cost in ((10_000, small), (100_000, large)):
        print(f"{count:>7,} rows: {cost.wall:.1f} s ({cost.cpu:.1f} s of CPU), {cost.megabytes:.0f} MB")
    print(f"Ten times the rows took {large.wall / small.wall:.1f} times as long ({large.cpu / small.cpu:.1f} in CPU).")
    fast = small.wall < SECONDS_FOR_10_000 and large.wall <= TIMES_AS_LONG_FOR_100_000 * small.wall
    return 0 if fast and large.megabytes < MEGABYTES else 1


if __name__ == "__main__":
    sys.exit(main())

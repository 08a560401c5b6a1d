"""Invented pay slips for the demo. Every name and amount is made up."""

import csv
import random
from collections.abc import Iterator
from pathlib import Path

COUNT = 51

_FIRST_NAMES = ("Sara", "Daniel", "Leila", "Omar", "Hannah", "Reza", "Maria", "Thomas", "Nadia", "Peter", "Mina")
_LAST_NAMES = ("Karimi", "Whitfield", "Moradi", "Lindqvist", "Haddad", "Okafor", "Rahimi")
_EMPLOYERS = (
    "Alborz Textile Company",
    "Caspian Freight Ltd",
    "Zagros Dairy Company",
    "Northgate Engineering Ltd",
    "Saffron Foods Ltd",
    "Bluewater Ceramics Ltd",
    "Damavand Printing Company",
    "Harlow Logistics Ltd",
)
_MONTHS = ("January", "February", "March", "April", "May", "June")
_PERSIAN_DIGITS = str.maketrans("0123456789,", "۰۱۲۳۴۵۶۷۸۹٬")

_PLAIN = """PAY SLIP for {month}
Employer: {employer}
Employee: {employee}
Basic salary: {basic} rials
Housing allowance: {housing} rials
Gross pay: {gross} rials
Income tax: {tax} rials
Social insurance: {insurance} rials
Net pay: {net} rials"""

_TABLE = """Salary statement, {month}
Issued by: {employer}
Paid to: {employee}

basic salary ........ {basic}
housing ............. {housing}
total earnings ...... {gross}
less tax ............ {tax}
less insurance ...... {insurance}
amount payable ...... {net}
All amounts are in rials."""

_SMUDGED = _PLAIN.replace("Net pay:", "N3t p@y;") + "\n(scanned from a faded copy)"


def write_payslips(path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["input", "net_pay", "employer", "tags"])
        writer.writerows(_rows())


def _rows() -> Iterator[tuple[str, str, str, str]]:
    chance = random.Random(1404)
    for index in range(COUNT):
        amounts = _amounts(chance)
        written = {name: f"{amount:,}" for name, amount in amounts.items()}
        in_persian = index % 6 == 5
        if in_persian:
            written = {name: amount.translate(_PERSIAN_DIGITS) for name, amount in written.items()}
        layout = _SMUDGED if index == 0 else _TABLE if index % 3 == 1 else _PLAIN
        employer = chance.choice(_EMPLOYERS)
        employee = f"{_FIRST_NAMES[index % len(_FIRST_NAMES)]} {_LAST_NAMES[index % len(_LAST_NAMES)]}"
        slip = layout.format(month=chance.choice(_MONTHS), employer=employer, employee=employee, **written)
        kind = "easy" if layout is _PLAIN and not in_persian else "awkward"
        yield slip, f"{amounts['net']:,}", employer, f"layout:{kind}"


def _amounts(chance: random.Random) -> dict[str, int]:
    basic, housing = chance.randrange(380, 900) * 100_000, chance.randrange(4, 10) * 1_000_000
    gross = basic + housing
    tax, insurance = gross // 10, gross * 7 // 100
    net = gross - tax - insurance
    return {"basic": basic, "housing": housing, "gross": gross, "tax": tax, "insurance": insurance, "net": net}

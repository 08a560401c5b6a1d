"""Adding a suite to heldout.yaml, leaving every other line and comment as it is."""

import re
import shutil
import textwrap
from pathlib import Path
from typing import Any

import yaml

from heldout.config import load_config
from heldout.config.loading import read_text
from heldout.errors import BadInput


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(name: str, suite: dict[str, Any]) -> str:
    return yaml.dump(
        {name: suite}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120
    )


def add_suite(path: Path, block: str) -> None:
    """The file is replaced only by one that loads."""
    path = path.resolve()
    trial = path.with_name(f".{path.name}.new")
    newline = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
    try:
        trial.write_text(_with_suite(read_text(path), block), encoding="utf-8", newline=newline)
        load_config(trial)
        shutil.copymode(path, trial)
        trial.replace(path)
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Paste the suite under `suites:` yourself.") from None
    except BadInput:
        raise BadInput(
            f"Cannot add to {path.name} as it is laid out. Paste the suite under `suites:` yourself."
        ) from None
    finally:
        trial.unlink(missing_ok=True)


def _with_suite(text: str, block: str) -> str:
    lines = text.removesuffix("\n").split("\n")
    root = yaml.compose(text, yaml.SafeLoader)
    entries = root.value if isinstance(root, yaml.MappingNode) else []
    key, suites = next(((key, value) for key, value in entries if key.value == "suites"), (None, None))
    if key is None:
        return "\n".join([*lines, "suites:", textwrap.indent(block, "  ")])
    at = key.start_mark.line
    others = suites.value if isinstance(suites, yaml.MappingNode) else []
    indent = " " * (others[0][0].start_mark.column if others else key.start_mark.column + 2)
    lines[at] = re.sub(r":\s*(?:\{\s*\}|~|null)", ":", lines[at], count=1)
    lines.insert(at + 1, textwrap.indent(block, indent).removesuffix("\n"))
    return "\n".join(lines) + "\n"

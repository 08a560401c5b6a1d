"""A simulated model whose skill depends on its prompt, for tests of tries."""

import re

from tests.support.team import number_in


def coached(messages):
    """Right on the sums below the level that its prompt names, or below 4."""
    level = re.search(r"Level (\d+)", " ".join(message["content"] for message in messages))
    return str(number_in(messages) + 1000) if number_in(messages) < int(level[1] if level else 4) else "7"


def level(number, remark=""):
    return f"Level {number}.{remark} {{{{input}}}}"


def prompt_file(folder, text):
    path = folder / f"prompt-{len(list(folder.glob('prompt-*')))}.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path

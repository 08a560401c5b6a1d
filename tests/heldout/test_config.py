import pytest

from heldout.config import load_config
from heldout.errors import BadInput

CLEAN = """\
models:
  small: {model: openai/small-1, size: 8}
suites:
  payslips:
    about: Read the net pay
    candidates: [small]
"""


def load(tmp_path, content):
    path = tmp_path / "heldout.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(path)


@pytest.mark.parametrize("saved", [CLEAN.encode("utf-8-sig"), CLEAN.replace("\n", "\r\n"), CLEAN + "slack:\n"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    assert load(tmp_path, saved) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("candidates", "candidats"), r"line 6: .*unknown key\. Did you mean 'candidates'"),
        (CLEAN.replace("[small]", "[smal]"), r"line 6: .*unknown model 'smal'\. Did you mean 'small'"),
        (CLEAN.replace("[small]", "[small, small]"), "listed twice"),
        (CLEAN + "    sealed_share: 33\n", r"line 7: .*less than or equal to 1"),
        (CLEAN + "    about: Again\n", r"line 7: .*appears twice"),
        (CLEAN + "    capabilities: {fair: {check: rubric}}\n", r"line 7: .*Give the suite a `judge`"),
        (CLEAN + "    prompt_file: absent.txt\n", r"Cannot read .*absent\.txt"),
        (CLEAN.replace("size: 8", "timeout: soon"), r"line 2: .*30s"),
        (CLEAN.replace("size: 8", "api_base: localhost:8000"), r"line 2: .*http://"),
        (CLEAN.replace("size: 8", "imported: true"), r"line 2: .*exactly one"),
        (CLEAN.replace("  small", "\tsmall"), "line 2: "),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("a: " + "[" * 5000, "nests too deeply"),
        ("- a list", "line 1: "),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(BadInput, match=message):
        load(tmp_path, content)


def test_a_key_pasted_in_place_of_its_variable_is_refused_and_not_repeated(tmp_path):
    with pytest.raises(BadInput, match="never the key itself") as refusal:
        load(tmp_path, CLEAN.replace("size: 8", "api_key_env: sk-hunter2"))
    assert "hunter2" not in str(refusal.value)


def test_a_running_service_follows_edits_and_outlasts_a_bad_one(team):
    workspace = team.workspace
    (team.home / "prompt.txt").write_text("First {{input}}")
    team.suite(prompt_file="prompt.txt")
    assert workspace.config.suite("sums").prompt == "First {{input}}"
    (team.home / "prompt.txt").write_text("Second: {{input}}")
    assert workspace.config.suite("sums").prompt == "Second: {{input}}"
    (team.home / "heldout.yaml").write_text("suits: {}")
    assert workspace.config.suite("sums").prompt == "Second: {{input}}"

"""The manual against the repository and the program: its links, commands, flags and examples."""

import json
import re

import pytest
from support.manual import CODE_BLOCK, DOCS, blocks_in
from support.paths import SOURCE_DIR
from support.program import autoscaler

README = SOURCE_DIR / "README.md"
PAGES = [README, *sorted(DOCS.rglob("*.md"))]
FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
# docs/commands.md names these once for all commands.
COMMON_FLAGS = {
    "--help",
    "--cluster-name",
    "--log-style",
    "--log-color",
    "--verbose",
    "--no-config-cache",
}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: str(p.relative_to(SOURCE_DIR)))


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return CODE_BLOCK.sub("", text_of(page))


def blocks_of(page, language):
    return [code for kind, code in blocks_in(text_of(page)) if kind == language]


def links_of(page):
    """The file and the anchor of each link that stays within the repository."""
    for target in re.findall(r'(?:\]\(|src=")([^)"]+)', prose_of(page)):
        path, _, anchor = target.partition("#")
        if "://" not in path:
            yield ((page.parent / path).resolve() if path else page), anchor


def anchors_of(page):
    """As GitHub derives them from headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_of(*parent):
    return re.findall(r"^  ([a-z][a-z-]+) ", autoscaler(*parent, "--help").stdout, re.MULTILINE)


def options_of(*command):
    """The spellings of each option in a command's --help, such as {"-y", "--yes"}."""
    usage = autoscaler(*command, "--help").stdout
    return [set(FLAG.findall(names)) for names in re.findall(r"^  (-\S+)", usage, re.MULTILINE)]


def undocumented(options, text):
    known = COMMON_FLAGS | set(FLAG.findall(text))
    return [spellings for spellings in options if not spellings & known]


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), f"{target.name}#{anchor}"


def test_every_page_is_in_a_table_of_contents():
    listed = {target for page in (README, DOCS / "providers.md") for target, _ in links_of(page)}
    assert set(PAGES) - listed == {README}


def test_the_table_of_commands_agrees_with_help():
    table = prose_of(DOCS / "commands.md").partition("\n## ")[0]
    flags_cells = dict(re.findall(r"^\| \[?`([a-z-]+).*\|(.*)\|$", table, re.MULTILINE))
    assert sorted(flags_cells) == sorted(commands_of())
    for command, cell in flags_cells.items():
        options = options_of(command)
        assert undocumented(options, cell) == [], f"missing from the row of {command}"
        assert set(FLAG.findall(cell)) <= set().union(*options), f"in the row of {command}"


def test_the_sandbox_page_has_its_commands_and_flags():
    page = text_of(DOCS / "providers" / "sandbox.md")
    commands = commands_of("sandbox")
    assert commands
    for command in commands:
        assert f"`sandbox {command}" in page
        assert undocumented(options_of("sandbox", command), page) == []


def test_the_cluster_files_in_the_manual_are_valid(tmp_path):
    blocks = [block for page in PAGES for block in blocks_of(page, "yaml")]
    examples = [block for block in blocks if re.search(r"^provider:", block, re.MULTILINE)]
    assert examples
    for example in examples:
        (tmp_path / "cluster.yaml").write_text(example)
        done = autoscaler("validate", "--json", tmp_path / "cluster.yaml", expect=None)
        assert json.loads(done.stdout)["errors"] == [], example

import re
from pathlib import Path

import pytest

from cs_control.scenarios.reference import reference_page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_parameter_page_is_current():
    assert (ROOT / "docs/parameters.md").read_text() == reference_page() + "\n", "run `make docs`"


def test_the_python_examples_run(capsys):
    page, names = (ROOT / "docs/python.md").read_text(), {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [
        link for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()) if not (page.parent / link).exists()
    ] == []

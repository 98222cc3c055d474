import re
from pathlib import Path

import pytest
from support import run_python


@pytest.mark.parametrize(
    ("page", "words"), [("README.md", "800017.859"), ("docs/python.md", "launch kernel")]
)
def test_the_pages_code_runs(page, words, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", Path(page).read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    assert words in run_python("".join(blocks))

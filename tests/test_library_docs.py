"""The examples in docs/library.md run, and do what the page says."""

import re
from pathlib import Path

import numpy as np


def test_examples_run():
    page = (Path(__file__).parents[1] / "docs" / "library.md").read_text("utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert names["resumed"].t == 1
    assert len(np.unique(names["runs"].loss)) == 10
    least_loss = names["result"].records["validation"].min()
    assert names["record"]["validation"](names["best_weights"]) == least_loss

"""One chapter in the system's Firefox: `firefox-esr`, or the program that $FIREFOX names."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from scripts.book.assets import get_node_environment


def test_a_chapter_works_in_firefox(site):
    program = shutil.which(os.environ.get("FIREFOX", "firefox-esr"))
    assert program, "Install firefox-esr, or set FIREFOX."
    command = ["node", Path(__file__).with_name("firefox.cjs"), program, f"{site}08_momentum.html"]
    output = subprocess.check_output(command, env=get_node_environment(), timeout=400)
    assert json.loads(output) == {
        "errors": [],
        "isRedrawn": True,
        "statuses": ["stopped", "failed", "passed"],
        "scrollingFormulas": 0,
    }

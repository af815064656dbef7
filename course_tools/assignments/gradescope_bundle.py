"""The autograder zip that an instructor uploads to Gradescope."""

import io
import zipfile
from pathlib import Path

from .assignment import Assignment

_SETUP_SCRIPT = """\
#!/usr/bin/env bash
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive
python=python3
python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || python=python3.11
apt-get update
apt-get install -y bubblewrap "$python-venv"
"$python" -m venv /opt/course
/opt/course/bin/pip install "numpy>=2" matplotlib ipython charset-normalizer
cp -r /autograder/source/packages/* /opt/course/lib/python3*/site-packages/
"""
_RUN_SCRIPT = """\
#!/usr/bin/env bash
set -euo pipefail
root=${AUTOGRADER:-/autograder}
python=/opt/course/bin/python
[ -x "$python" ] || { python=python3; export PYTHONPATH=$root/source/packages; }
exec "$python" -m course_tools.grading.gradescope "$root"
"""


def build(assignment: Assignment) -> bytes:
    """A zip that holds the key and the course's code, without the bundled assignments."""
    root = Path(__file__).parents[2]
    files = {
        "setup.sh": _SETUP_SCRIPT.encode(),
        "run_autograder": _RUN_SCRIPT.encode(),
        "key.json": assignment.key_content,
    }
    for path in sorted([*(root / "course_lib").rglob("*"), *(root / "course_tools").rglob("*")]):
        name = path.relative_to(root)
        if path.is_file() and not {"__pycache__", "notebooks", "bundled"} & set(name.parts):
            files[f"packages/{name.as_posix()}"] = path.read_bytes()
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for member, data in files.items():
            entry = zipfile.ZipInfo(member)
            entry.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()

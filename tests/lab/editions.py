"""Small editions and learners' directories. nbformat reads, writes and validates every file."""

import copy
import zlib

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_tools.lab.update import update_directory

FIRST, SECOND, APPENDIX = "01_first.ipynb", "02_second.ipynb", "20_tables.ipynb"
SETUP = "results = {}\n\n\ndef check(name, answer):\n    results[name] = answer"


def make_code(source, **fields):
    return new_code_cell(source, **fields)


def make_text(source, **fields):
    return new_markdown_cell(source, **fields)


def make_exercise(name, wording="Find", blank="..."):
    tags = {"tags": [f"exercise:{name}"]}
    return [
        make_text(f"**Exercise.** {wording} {name}.", metadata=tags),
        make_code(f'my_{name} = {blank}\ncheck("{name}", my_{name})', metadata=tags),
    ]


def assign_crc_ids(cells):
    for cell in cells:
        cell.id = f"{zlib.crc32(cell.source.encode(), 1):08x}"
    return cells


def make_edition():
    edition = {
        FIRST: [
            make_text("# First\n\nGradient descent takes small steps downhil."),
            make_code(SETUP),
            make_text("The learning rate scales each step."),
            make_code("lr = 0.1\nsteps = 10"),
            make_code("def double(x):\n    return 2 * x"),
            *make_exercise("alpha"),
            make_text("## Summary\n\nMomentum comes next."),
            *make_exercise("beta"),
        ],
        SECOND: [make_text("# Second"), make_code(SETUP), *make_exercise("gamma")],
        APPENDIX: [make_text("# Tables"), make_text("One row for each optimizer.")],
    }
    return {name: assign_crc_ids(cells) for name, cells in edition.items()}


def find_index(cells, text):
    """Return the index of the only cell that contains `text`."""
    (index,) = [index for index, cell in enumerate(cells) if text in cell.source]
    return index


def replace_text(cells, old, new):
    cell = cells[find_index(cells, old)]
    cell.source = cell.source.replace(old, new)
    return cell


def insert_after(cells, text, *new_cells):
    index = find_index(cells, text) + 1
    cells[index:index] = new_cells


def remove_exercise(cells, name):
    index = find_index(cells, f"Find {name}.")
    removed = cells[index : index + 2]
    del cells[index : index + 2]
    return removed


def write_cells(path, cells, **fields):
    notebook = new_notebook() | {"cells": cells} | fields
    path.write_text(nbformat.v4.writes(nbformat.from_dict(notebook)), "utf-8")


class Course:
    """An installed `edition`, which a test edits in place, and a learner's `directory`."""

    def __init__(self, root, edition=None):
        self.directory, self.installed = root / "我的 [课程] é", root / "installed"
        self.installed.mkdir(parents=True)
        self.edition = edition or make_edition()
        self.update()

    def install(self):
        for path in self.installed.iterdir():
            path.unlink()
        for name, cells in self.edition.items():
            write_cells(self.installed / name, cells)

    def update(self):
        """Update the directory, and assert that a second update changes nothing."""
        self.install()
        report = update_directory(self.directory, self.installed)
        before = self.read_files()
        assert not update_directory(self.directory, self.installed).updates
        assert self.read_files() == before
        return report

    def read_files(self):
        return {path: path.read_bytes() for path in self.directory.rglob("*") if path.is_file()}

    def read_cells(self, name=FIRST):
        text = (self.directory / name).read_text("utf-8")
        notebook = nbformat.reader.reads(text)  # Unlike nbformat.read, this repairs nothing.
        assert len({cell.id for cell in notebook.cells}) == len(notebook.cells)
        nbformat.validate(copy.deepcopy(notebook))
        return notebook.cells

    def read_sources(self, name=FIRST):
        """Return the source of each cell other than the notices."""
        return [c.source for c in self.read_cells(name) if "course notice:" not in c.source]

    def save(self, cells, name=FIRST, **fields):
        write_cells(self.directory / name, cells, **fields)

    def edit(self, old, new, name=FIRST):
        cells = self.read_cells(name)
        replace_text(cells, old, new)
        self.save(cells, name, metadata=nbformat.read(self.directory / name, 4).metadata)

    def run_all(self, name=FIRST):
        """Execute the notebook's code as Run All does, and return its variables."""
        namespace = {}
        for cell in self.read_cells(name):
            if cell.cell_type == "code":
                try:
                    exec(cell.source, namespace)
                except Exception:
                    if "raises-exception" not in cell.metadata.get("tags", []):
                        raise
        return namespace

    def list_backups(self):
        return [path.read_bytes() for path in (self.directory / "course-backups").glob("*")]

    def correct_typo(self):
        replace_text(self.edition[FIRST], "downhil.", "downhill.")

    def move_exercise(self, name, source_name, target_name):
        self.edition[target_name] += remove_exercise(self.edition[source_name], name)

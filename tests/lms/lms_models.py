"""Models of what Canvas and Moodle write and import, which share no code with course_tools.

They follow the behaviour of lib/content_zipper.rb, lib/gradebook_exporter.rb and
lib/gradebook_importer.rb in canvas-lms, and of downloader.php, gradingtable.php and
importgradeslib.php in Moodle's mod/assign.
"""

import csv
import io
import re
import zipfile
from dataclasses import dataclass

from course_tools.lms import find_submissions, match_submissions, read_roster


@dataclass(frozen=True)
class User:
    id: int
    first_name: str
    last_name: str

    @property
    def full_name(self):
        return f"{self.first_name} {self.last_name}"

    @property
    def sortable_name(self):
        return f"{self.last_name}, {self.first_name}"


ANN, BO = User(101, "Ann", "Alpha"), User(102, "Bo", "Beta")
CY, DI = User(103, "Cy", "Gamma"), User(104, "Di", "Delta")
USERS = [ANN, BO, CY, DI]

MOODLE_STRINGS = {
    "en": "Participant |Participant|Identifier|Full name|Email address|Status|Group|Marker|Grade|Maximum grade|Scale|Marking workflow state|Grade can be changed|Last modified (submission)|Online text|Last modified (grade)|Feedback comments|Yes|No|.",
    "de": "Teilnehmer/in|Teilnehmer/in|ID|Vollständiger Name|E-Mail-Adresse|Status|Gruppe|Bewerter/in|Bewertung|Bestwertung|Skala|Bewertungsstatus|Bewertung kann geändert werden|Zuletzt geändert (Abgabe)|Texteingabe online|Zuletzt geändert (Bewertung)|Feedback als Kommentar|Ja|Nein|,",
    "fi": "Osallistuja |Osallistuja|Tunniste|Koko nimi|Sähköposti|Tila|Ryhmä|Arvioija|Arvosana|Enimmäisarvosana|Asteikko|Arvioinnin vaihe|Arvosanaa voi muuttaa|Muokattu (palautus)|Verkkoteksti|Muokattu (arvosana)|Palaute|Kyllä|Ei|,",
    "zh": "参与者|参与者|标识符|全名|电子邮件地址|状态|小组|评分人|成绩|最高成绩|等级|评分状态|成绩可以更改|最后修改（作业）|在线文本|最后修改（成绩）|反馈评语|是|否|.",
}
_MOODLE_KEYS = "hiddenuser participant id name email status group marker grade max scale workflow changeable submitted text graded feedback yes no decimal"


def get_moodle_strings(language):
    return dict(zip(_MOODLE_KEYS.split(), MOODLE_STRINGS[language].split("|"), strict=True))


def format_csv(rows, separator=",", quoting=csv.QUOTE_MINIMAL):
    output = io.StringIO()
    csv.writer(output, delimiter=separator, quoting=quoting).writerows(rows)
    return output.getvalue()


def parse_csv(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def write_zip(path, files):
    """Write `files`, a dict of contents or a list of names. A name is its own default content."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in files:
            archive.writestr(name, files[name] if isinstance(files, dict) else name)
    return path


def write_directory(path, names):
    for name in names:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(name.encode())
    return path


def load_roster(directory, content, **options):
    """Read `content`, which is rows, text or bytes, as the roster of "momentum"."""
    content = format_csv(content) if isinstance(content, list) else content
    path = directory / "roster.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_roster(path, "momentum", **options)


def match_files(directory, files, roster=None):
    """Match a zip of `files`, assert the invariants, and return the entries by label."""
    source = write_zip(directory / "download.zip", files)
    entries = match_submissions(find_submissions(source), roster)
    assert len({entry.label for entry in entries}) == len(entries)
    assert {path for e in entries if e.submission for path in e.submission.files} == set(files)
    actual_ids = sorted(entry.student.id for entry in entries if entry.student)
    assert actual_ids == sorted(student.id for student in (roster.students if roster else []))
    assert all(e.student or e.review_reasons for e in entries) or roster is None
    return {entry.label: entry for entry in entries}


def get_status(entry):
    return "review" if entry.review_reasons else "matched" if entry.submission else "missing"


def name_canvas_file(name, user_id, suffix, is_late=False):
    """`suffix` is "ATTACHMENT_FILE", "link.html" or "text.html"."""
    name = re.sub(r"_(\d+)_", r"\1", name).lower()
    prefix = "_".join([name, *(["LATE"] if is_late else []), str(user_id)])
    return re.sub(r"\W", "", prefix) + f"_{suffix}"


def export_canvas(
    users=USERS, assignments=("HW3 momentum (13)",), marks=None, *, split_names=False,
    sis_headings=("SIS User ID", "SIS Login ID"), has_notes=False, is_manual=False, decimal=".",
):  # fmt: skip
    """Each assignment is out of 20. `marks` maps (user id, heading) to a cell."""
    names = ["LastName", "FirstName"] if split_names else ["Student"]
    identity = [*names, "ID", *sis_headings, "Section", *(["Notes"] if has_notes else [])]
    padding = [""] * len(identity)
    rows = [[*identity, *assignments, "Current Score", "Final Score (2027)"]]
    if is_manual:
        rows.append([*padding, *["Manual Posting"] * len(assignments), "", ""])
    points = [f"20{decimal}00"] * len(assignments)
    rows.append(["    Points Possible", *padding[1:], *points, "(read only)", "(read only)"])
    for user in users:
        cells = {
            "Student": user.sortable_name, "LastName": user.last_name,
            "FirstName": user.first_name, "ID": str(user.id), "SIS User ID": f"S{user.id}",
            "SIS Login ID": f"u{user.id}", "Integration ID": f"i{user.id}",
            "Root Account": "example.org", "Section": "Sec 1", "Notes": "a note; kept",
        }  # fmt: skip
        scores = [(marks or {}).get((user.id, heading), "") for heading in assignments]
        rows.append([*(cells[key] for key in identity), *scores, f"50{decimal}00", ""])
    return rows


def import_canvas(content):
    """Return {(user id, heading): cell} for every cell that Canvas would import."""
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8"), newline=""))
    id_index = 2 if header[:2] == ["LastName", "FirstName"] else 1
    assert (id_index == 2 or "Student" in header[0]) and header[id_index] == "ID"
    section_index = header.index("Section")
    assert header[id_index + 1 : section_index] in [[], ["SIS Login ID"]] + [
        ["SIS User ID", "SIS Login ID", *extra]
        for extra in ([], ["Integration ID"], ["Root Account"], ["Integration ID", "Root Account"])
    ]
    return {
        (int(row[id_index]), heading): cell
        for row in rows
        if "Points Possible" not in row[0]
        for heading, cell in list(zip(header, row, strict=True))[section_index + 1 :]
    }


def name_moodle_file(name, number, file_name, has_directories=True, plugin="file"):
    """`number` is a participant's or a group's, and None for the default group."""
    prefix = name.replace("_", " ") + ("" if number is None else f"_{number}")
    prefix = re.sub(r"[&<>\"`|':\\/]", "", f"{prefix}_assignsubmission_{plugin}")
    return f"{prefix}{'/' if has_directories else '_'}{file_name}"


def export_moodle(
    users=USERS, language="en", *, marks=None, groups=None, locked_ids=(), comments=None,
    is_blind=False, has_workflow=False, has_text=False, has_feedback=True, scale=None,
):  # fmt: skip
    """The assignment is out of 20. `marks`, `groups` and `comments` are keyed by user id."""
    strings = get_moodle_strings(language)
    keys = ["id", *([] if is_blind else ["name", "email"]), "status"]
    keys += ["group"] * bool(groups) + ["marker"] * has_workflow
    keys += ["grade", "scale" if scale else "max"] + ["workflow"] * has_workflow
    keys += ["changeable", "submitted"] + ["text"] * has_text + ["graded"]
    keys += ["feedback"] * has_feedback
    rows = [[strings[key] for key in keys]]
    for user in users:
        cells = {
            "id": f"{strings['hiddenuser']}{user.id}", "name": user.full_name,
            "email": f"u{user.id}@example.org", "status": "Submitted", "marker": "",
            "group": (groups or {}).get(user.id), "scale": "\n".join(scale or []),
            "grade": (marks or {}).get(user.id, "").replace(".", strings["decimal"]),
            "max": f"20{strings['decimal']}00", "workflow": "In marking",
            "changeable": strings["no" if user.id in locked_ids else "yes"],
            "submitted": "Monday, 4 January 2027, 9:30 PM", "text": 'See "it",\nabove; thanks',
            "graded": "-", "feedback": (comments or {}).get(user.id, ""),
        }  # fmt: skip
        rows.append([cells[key] for key in keys])
    return rows


def import_moodle(content, language="en"):
    """Return {participant number: (grade or None, feedback or None)} as Moodle would read it."""
    strings = get_moodle_strings(language)
    header, *rows = parse_csv(content)
    assert {strings["id"], strings["grade"], strings["graded"]} <= set(header)
    imported = {}
    for row in rows:
        cells = dict(zip(header, row, strict=True))
        grade = cells[strings["grade"]].replace(strings["decimal"], ".")
        number = int(cells[strings["id"]][len(strings["hiddenuser"]) :])
        imported[number] = (float(grade) if grade else None, cells.get(strings["feedback"]))
    return imported


def resave_in_spreadsheet(content, separator, encoding):
    """Return `content` as a spreadsheet saves it: numbers shortened, and an empty last row."""

    def reformat(cell):
        if not re.fullmatch(r"\d+(\.\d+)?", cell):
            return cell
        return f"{float(cell):.11g}".replace(".", "," if separator == ";" else ".")

    rows = [[reformat(cell) for cell in row] for row in parse_csv(content)]
    return format_csv([*rows, [""] * len(rows[0])], separator).encode(encoding)

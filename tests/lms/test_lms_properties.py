"""Generate a class, lay it out as each LMS does, and check every mark that the LMS imports."""

import pickle

from hypothesis import given
from hypothesis import strategies as st

from tests.lms.lms_models import (
    MOODLE_STRINGS,
    User,
    export_canvas,
    export_moodle,
    get_moodle_strings,
    get_status,
    import_canvas,
    import_moodle,
    load_roster,
    match_files,
    name_canvas_file,
    name_moodle_file,
    resave_in_spreadsheet,
)

HEADING = "HW3 momentum (13)"
FIRST_NAMES = ["Ann", "Wei", "Zoë", "伟", "Иван", "Mary-Jo", "J. R.", "İpek", "अमित"]
LAST_NAMES = ["Li", "O'Gamma", "Strauß", "王", "de la Cruz", "Late", "Two_Part", "Smith 3"]
FILE_NAMES = ["m.ipynb", "m-1.ipynb", "hw_3_2027_01_x (2).ipynb", "3_final.IPYNB", "作业.ipynb"]
SIS_HEADINGS = [
    ("SIS Login ID",),
    ("SIS User ID", "SIS Login ID"),
    ("SIS User ID", "SIS Login ID", "Integration ID", "Root Account"),
]

user_ids = st.integers(1, 12) | st.integers(2020, 2030) | st.integers(1, 10**9)
users = st.builds(User, user_ids, st.sampled_from(FIRST_NAMES), st.sampled_from(LAST_NAMES))
classes = st.lists(users, min_size=1, max_size=8, unique_by=lambda user: user.id)
wrappers = st.sampled_from(["", "submissions/", "cs 101/hw3/"])
save_formats = st.tuples(st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))


def draw_subset(data, items, min_size=0):
    return data.draw(st.lists(st.sampled_from(items), min_size=min_size, unique=True))


def compute_marks(entries):
    """Each generated notebook holds its own mark, so a mismatch gives a wrong mark."""
    return {
        entry.student: float(pickle.loads(pickle.dumps(entry.submission)).read_notebook()[1])
        for entry in entries.values()
        if get_status(entry) == "matched"
    }


def assert_round_trip(directory, files, roster, gradebook, save_format):
    """The gradebook, saved again, must match `files` as `roster` does."""
    content = resave_in_spreadsheet(gradebook, *save_format)
    reread = load_roster(
        directory, content, column=roster.column_heading, max_points=roster.max_points
    )
    expected, actual = (
        [
            (
                e.label,
                e.submission,
                e.review_reasons,
                e.student and (e.student.label, e.student.is_locked),
            )
            for e in match_files(directory, files, version).values()
        ]
        for version in (roster, reread)
    )
    assert actual == expected


@given(classes, wrappers, save_formats, st.data())
def test_canvas_imports_each_students_own_mark(tmp_path_factory, users, wrapper, save_format, data):
    directory = tmp_path_factory.mktemp("canvas")
    expected = {(user.id, HEADING): "" for user in users}
    files = {}
    for index, user in enumerate(draw_subset(data, users, min_size=1)):
        is_late = data.draw(st.booleans())
        suffixes = [f"{2 * index + 10}_{data.draw(st.sampled_from(FILE_NAMES))}"]
        suffixes += [f"{2 * index + 11}_notes.pdf"] * data.draw(st.booleans())
        for suffix in suffixes:
            files[wrapper + name_canvas_file(user.sortable_name, user.id, suffix, is_late)] = str(
                index
            )
        expected[user.id, HEADING] = f"{index}.00"
    rows = export_canvas(
        users, ["Essay (7)", HEADING, "Quiz 2 (14)"], {(users[0].id, "Essay (7)"): "9.50"},
        split_names=data.draw(st.booleans()), sis_headings=data.draw(st.sampled_from(SIS_HEADINGS)),
        has_notes=data.draw(st.booleans()), is_manual=data.draw(st.booleans()),
        decimal=data.draw(st.sampled_from(".,")),
    )  # fmt: skip
    roster = load_roster(directory, rows)
    entries = match_files(directory, files, roster)
    assert len(entries) == len(users) and not any(e.review_reasons for e in entries.values())
    gradebook = roster.format_gradebook(compute_marks(entries), {})
    assert import_canvas(gradebook) == expected
    assert_round_trip(directory, files, roster, gradebook, save_format)


@given(classes, st.sampled_from(["Team {}", "team_{}", "{}", "小组{}"]), st.data())
def test_canvas_group_members_are_never_missing_or_marked(tmp_path_factory, users, template, data):
    directory = tmp_path_factory.mktemp("groups")
    files = [
        name_canvas_file(template.format(index + 1), user.id, f"{9000 + index}_m.ipynb")
        for index, user in enumerate(draw_subset(data, users, min_size=1))
    ]
    entries = match_files(directory, files, load_roster(directory, export_canvas(users)))
    assert {get_status(entry) for entry in entries.values()} == {"review"}


@given(classes, st.sampled_from(list(MOODLE_STRINGS)), wrappers, save_formats, st.data())
def test_moodle_imports_each_students_own_mark(
    tmp_path_factory, users, language, wrapper, save_format, data
):
    directory = tmp_path_factory.mktemp("moodle")
    is_blind, has_directories, has_workflow, has_text, has_feedback = (
        data.draw(st.booleans()) for _ in range(5)
    )
    layout = data.draw(st.sampled_from(["individual", "group", "group, one copy each"]))
    group_ids = {user.id: data.draw(st.integers(1, 3)) for user in users}
    groups = None if layout == "individual" else {key: f"Team_{n}" for key, n in group_ids.items()}
    owner_ids = group_ids if groups else {user.id: user.id for user in users}
    submitted_ids = draw_subset(data, sorted(set(owner_ids.values())), min_size=1)
    files, expected = {}, {}
    for user in users:
        owner_id, mark = owner_ids[user.id], 2.5
        if owner_id in submitted_ids:
            mark = submitted_ids.index(owner_id)
            name = get_moodle_strings(language)["participant"] if is_blind else user.full_name
            if groups:
                name = groups[user.id] if layout == "group" else f"{groups[user.id]}-{name}"
            number = owner_id if layout == "group" else user.id
            file_name = FILE_NAMES[mark % len(FILE_NAMES)]
            files[wrapper + name_moodle_file(name, number, file_name, has_directories)] = str(mark)
            if has_text:
                files[
                    wrapper
                    + name_moodle_file(
                        name, number, "onlinetext.html", has_directories, "onlinetext"
                    )
                ] = "<p>"
        comment = "old" if user == users[0] else "new, 新"
        expected[user.id] = (mark, comment if has_feedback else None)
    locked_ids = draw_subset(data, list(owner_ids))
    rows = export_moodle(
        users, language, marks=dict.fromkeys(owner_ids, "2.50"), groups=groups,
        locked_ids=locked_ids, comments={users[0].id: "old"}, is_blind=is_blind,
        has_workflow=has_workflow, has_text=has_text, has_feedback=has_feedback,
    )  # fmt: skip
    roster = load_roster(directory, rows)
    assert roster.max_points == 20
    assert {int(student.id) for student in roster.students if student.is_locked} == set(locked_ids)
    entries = match_files(directory, files, roster)
    assert len(entries) == len(users) and not any(e.review_reasons for e in entries.values())
    comments = dict.fromkeys(roster.students, "new, 新")
    gradebook = roster.format_gradebook(compute_marks(entries), comments)
    assert import_moodle(gradebook, language) == expected
    assert_round_trip(directory, files, roster, gradebook, save_format)


@given(
    classes,
    st.sampled_from(["{}.ipynb", "{}/m.ipynb", "submitted/{}/momentum/m.ipynb", "sec{section}/{}.ipynb", "{section}/{}/m.ipynb"]),
    wrappers,
    st.data(),
)  # fmt: skip
def test_plain_layouts_match_by_login(tmp_path_factory, users, template, wrapper, data):
    directory = tmp_path_factory.mktemp("plain")
    files = {
        wrapper + template.format(f"u{user.id}", section=data.draw(st.sampled_from("ab"))): str(
            user.id
        )
        for user in draw_subset(data, users, min_size=1)
    }
    entries = match_files(directory, files, load_roster(directory, export_canvas(users)))
    actual = {student.id: mark for student, mark in compute_marks(entries).items()}
    assert actual == {content: float(content) for content in files.values()}


words = st.sampled_from(
    [
        "u1",
        "u2",
        "1",
        "2",
        "101",
        "2027",
        "LATE",
        "liann",
        "Ann Li",
        "assignsubmission",
        "file",
        "late",
    ]
)
components = st.lists(words, min_size=1, max_size=5).map("_".join)
paths = st.tuples(
    st.lists(components, min_size=1, max_size=3).map("/".join),
    st.sampled_from([".ipynb", ".pdf", "_link.html"]),
).map("".join)


@given(st.lists(paths, max_size=8, unique=True), st.sampled_from([export_canvas, export_moodle]))
def test_arbitrary_names_lose_no_file_or_student(tmp_path_factory, files, export):
    directory = tmp_path_factory.mktemp("arbitrary")
    users = [
        User(1, "Ann", "Li"),
        User(2, "Ann", "Li"),
        User(101, "Bo", "Li"),
        User(77, "Cy", "Wu"),
    ]
    files = [*files, "Cy Wu.ipynb"]
    for roster in None, load_roster(directory, export(users)):
        entries = match_files(directory, files, roster).values()
        assert sorted(p for e in entries if e.submission for p in e.submission.files) == sorted(
            files
        )

"""Match submissions to a roster, so that each student has one entry and each file is in one."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from ..errors import InputError
from .layouts import get_stem, split_path
from .lookup import StudentIndex, get_group_key, is_short_number
from .names import join_letters, names_match
from .regrouping import regroup_submissions
from .roster import Roster, Student
from .storage import is_notebook, may_hold_notebook
from .submissions import Submission

_GROUP_NAME = re.compile(r"team|group|grup|groep|equip|组|組|班|\d")


@dataclass(frozen=True)
class Entry:
    """One row of grades.csv.

    Attributes:
        label: The row's name, which is unique.
        submission: None if no file is known to be the student's. The student is then missing,
            unless `review_reasons` says that a file may be theirs.
        student: None if there is no roster, or the submission matches nobody on it.
        review_reasons: Sentences for the instructor. If there are any, no mark may be written
            automatically.
    """

    label: str
    submission: Submission | None
    student: Student | None
    review_reasons: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Match:
    """The evidence about who owns `submission`.

    `owners` are proven unless there is a `problem`. `candidates` are possible owners, and the
    first of them receives the submission for review if `has_likely_owner`.
    """

    submission: Submission
    owners: list[Student] = field(default_factory=list)
    problem: str = ""
    candidates: list[Student] = field(default_factory=list)
    has_likely_owner: bool = False
    may_be_group: bool = False
    is_group: bool = False


def match_submissions(submissions: list[Submission], roster: Roster | None) -> list[Entry]:
    """Return an entry for each student of `roster`, and for each submission that matches none.

    Raises:
        InputError: If the download is anonymous, or no submission is on the roster.
    """
    if roster is None:
        return _make_labels_unique([Entry(s.owner.label, s, None) for s in submissions])
    index = StudentIndex(roster.students)
    submissions = regroup_submissions(submissions, index, roster.lms)
    if any(submission.owner.layout == "anonymous" for submission in submissions):
        raise InputError(
            "the download was made under Canvas's anonymous grading, so its file names cannot be "
            "matched to the roster. Turn off anonymous grading, then download the submissions and "
            "export the roster again. Or grade without --roster, and enter each anonymous id's "
            "mark in SpeedGrader."
        )
    from_lms = [s for s in submissions if s.owner.layout == roster.lms]
    if roster.lms == "Canvas":
        matches = _match_canvas(from_lms, index)
    else:
        matches = _match_moodle(from_lms, index)
    for submission in submissions:
        if submission.owner.layout == "plain":
            matches.append(_match_plain(submission, index))
        elif submission.owner.layout != roster.lms:
            problem = f"It comes from {submission.owner.layout}, but the roster from {roster.lms}."
            candidates = index.find_by_letters(submission.owner.name)
            matches.append(_Match(submission, problem=problem, candidates=candidates))
    # A Canvas id is valid throughout the site, so it is evidence even without the name.
    if matches and not any(
        match.owners or (match.has_likely_owner and match.submission.owner.layout == "Canvas")
        for match in matches
    ):
        first = matches[0]
        raise InputError(
            f"no submission is on the roster. The first is {first.submission.owner.label!r}. "
            + first.problem
        )
    return _make_labels_unique(_build_entries(matches, roster.students))


def _match_canvas(submissions: list[Submission], index: StudentIndex) -> list[_Match]:
    matches = [_match_canvas_user(submission, index) for submission in submissions]
    possible_groups = [match for match in matches if match.may_be_group]
    # One unknown name among individual submissions is a misnamed file, not a group assignment.
    if (
        len(possible_groups) == 1
        and 2 * sum(bool(match.owners) for match in matches) > len(matches)
        and not _GROUP_NAME.search(join_letters(possible_groups[0].submission.owner.name))
    ):
        return [replace(match, may_be_group=False) for match in matches]
    return matches


def _match_canvas_user(submission: Submission, index: StudentIndex) -> _Match:
    owner = submission.owner
    student = index.by_id.get(owner.id)
    if student and names_match(owner.name, student.name):
        return _Match(submission, [student])
    namesakes = index.find_by_letters(owner.name)
    if student is None:
        problem = f"The Canvas id {owner.id} is not on the roster."
        if owner.name in ("studenttest", "teststudent"):
            problem = "It belongs to Canvas's Test Student, who gets no mark."
        return _Match(submission, problem=problem, candidates=namesakes)
    problem = f"On the roster, the id {owner.id} belongs to {student.name!r}, not {owner.name!r}."
    if not namesakes:
        problem += (
            " It may be a group submission, which Canvas names after the group without listing "
            "its members."
        )
    problem += _get_encoding_advice(student)
    candidates = [student, *namesakes]
    return _Match(
        submission, [], problem, candidates, has_likely_owner=True, may_be_group=not namesakes
    )


def _match_moodle(submissions: list[Submission], index: StudentIndex) -> list[_Match]:
    """Match a download of participants or, if none is a participant's, a download of groups."""
    names = Counter(get_group_key(submission.owner.name) for submission in submissions)
    matches = [_match_participant(submission, index) for submission in submissions]
    if any(match.owners for match in matches):
        return matches
    # One match is not enough: in another language, Marker cannot be told from Group.
    if 2 * sum(bool(index.find_by_group(s.owner.name)) for s in submissions) >= len(submissions):
        return [_match_group(s, index, names[get_group_key(s.owner.name)]) for s in submissions]
    # With hidden identities, all names are one word for "Participant". A language pack may
    # translate it differently in the worksheet.
    if len(names) == 1 and len(submissions) > 1:
        return [
            _Match(match.submission, [match.candidates[0]])
            if match.has_likely_owner and not match.candidates[0].name
            else match
            for match in matches
        ]
    return matches


def _match_participant(submission: Submission, index: StudentIndex) -> _Match:
    owner = submission.owner
    student = index.by_id.get(owner.id)
    # The name must agree too, because a group's id may equal a participant's number.
    if student and _is_participant_name(owner.name, student):
        return _Match(submission, [student])
    namesakes = index.find_by_letters(owner.name)
    if student is None:
        problem = f"No participant on the roster has the number in {owner.label!r}."
    else:
        problem = f"On the roster, participant {owner.id} is {student.label!r}."
        problem += _get_encoding_advice(student)
    if student and not student.name:
        problem += " The worksheet hides identities, but the download does not."
    problem += " Is it the worksheet of another assignment?"
    candidates = [student, *namesakes] if student else namesakes
    return _Match(submission, [], problem, candidates, has_likely_owner=student is not None)


def _get_encoding_advice(student: Student) -> str:
    is_intact = student.label.isascii() and "?" not in student.label
    return "" if is_intact else " If the roster's name is garbled, save the roster as CSV UTF-8."


def _is_participant_name(name: str, student: Student) -> bool:
    """Return whether `name`, after any group name or username, is the student's or hidden."""
    hidden_name = re.sub(r"\d+$", "", student.identifiers[0])
    # A user who may see hidden identities gets names like "Participant 12 (Ann Alpha)".
    full_name = student.name.removeprefix(student.identifiers[0])
    starts = [0, *(match.end() for match in re.finditer(r"[- ]", name))][-10:]
    return any(
        names_match(name[start:], expected)
        for start in {0, *starts}
        for expected in filter(None, (full_name, hidden_name))
        if name[start:]
    )


def _match_group(submission: Submission, index: StudentIndex, name_count: int) -> _Match:
    owner = submission.owner
    members = index.find_by_group(owner.name)
    if not members:
        problem = f"No student on the roster is in the group {owner.name!r}."
        return _Match(submission, problem=problem, may_be_group=True)
    key = get_group_key(owner.name)
    spellings = {g for member in members for g in member.groups if get_group_key(g) == key}
    if name_count > 1 or len(spellings) > 1:
        problem = f"Several groups have a name like {owner.name!r}."
        return _Match(submission, problem=problem, candidates=members)
    problem = "" if owner.id else (
        f"It is shared by all students who are in no group ({owner.name!r}), and may be the work "
        "of only one of them."
    )  # fmt: skip
    return _Match(submission, members, problem, is_group=True)


def _match_plain(submission: Submission, index: StudentIndex) -> _Match:
    name = submission.owner.name
    students = index.find_by_identifier(name)
    if len(students) > 1:
        problem = f"The name {name!r} matches {len(students)} students on the roster."
        return _Match(submission, problem=problem, candidates=students)
    if students:
        # A directory may name one student, and a notebook in it another.
        stems = [get_stem(split_path(path)[-1]) for path in submission.files if is_notebook(path)]
        found = [index.find_by_identifier(stem) for stem in stems if not is_short_number(stem)]
        others = [named[0] for named in found if len(named) == 1 and named != students]
        problem = f"It holds a notebook named after {others[0].label!r}." if others else ""
        return _Match(submission, students, problem, others)
    mentioned = index.find_mentioned(name) or index.find_by_letters(name)
    problem = (
        f"The name {name!r} matches no students on the roster. It must be the whole of one "
        "student's id, login, email or name."
    )
    return _Match(submission, [], problem, mentioned, has_likely_owner=len(mentioned) == 1)


def _build_entries(matches: list[_Match], students: list[Student]) -> list[Entry]:
    proven: dict[Student, list[_Match]] = defaultdict(list)
    possible: dict[Student, list[_Match]] = defaultdict(list)
    for match in matches:
        for student in match.owners:
            proven[student].append(match)
        for student in dict.fromkeys(match.candidates):
            possible[student].append(match)
    likely: dict[Student, list[_Match]] = defaultdict(list)
    for match in matches:
        if match.has_likely_owner:
            likely[match.candidates[0]].append(match)
    group = next((match.submission for match in matches if match.may_be_group), None)

    entries = []
    assigned: set[int] = set()
    for student in students:
        own = proven[student]
        if not own and len(likely[student]) == 1:
            own = likely[student]
        assigned.update(id(match) for match in own)
        reasons = [match.problem for match in own if match.problem]
        if own and not proven[student]:
            reasons.append(f"A mark for this row goes to {student.label!r}.")
        if len(own) > 1:
            labels = ", ".join(repr(match.submission.owner.label) for match in own[:10])
            reasons.append(f"Several submissions belong to {student.label!r}: {labels}.")
        for match in possible[student][:10]:
            is_other = all(match is not own_match for own_match in own)
            # A namesake's file casts no doubt on one that has this student's name and LMS id.
            may_supersede = match.submission.owner.layout == "plain" and any(
                map(may_hold_notebook, match.submission.files)
            )
            if is_other and (may_supersede or not proven[student]):
                label = match.submission.owner.label
                reasons.append(f"The submission {label!r} may be this student's.")
        if group and not own:
            reasons.append(
                "No file has this student's id, but they may be a member of a group that "
                f"submitted, such as {group.owner.label!r}."
            )
        entries.append(_build_student_entry(student, own, tuple(reasons)))
    return entries + [
        Entry(match.submission.owner.label, match.submission, None, (match.problem,))
        for match in matches
        if id(match) not in assigned
    ]


def _build_student_entry(student: Student, own: list[_Match], reasons: tuple[str, ...]) -> Entry:
    if not own:
        return Entry(student.label, None, student, reasons)
    files = tuple(path for match in own for path in match.submission.files)
    submission = replace(own[0].submission, files=files)
    label = student.label if own[0].is_group else submission.owner.label
    return Entry(label, submission, student, reasons)


def _make_labels_unique(entries: list[Entry]) -> list[Entry]:
    """Prefix a repeated label with its directory, and number it if it is still repeated."""
    counts = Counter(entry.label for entry in entries)
    used: Counter[str] = Counter()
    unique = []
    for entry in entries:
        base = entry.label
        if counts[base] > 1 and entry.submission and entry.submission.owner.directory:
            base = f"{entry.submission.owner.directory}/{base}"
        # A label must survive a CSV file: surrogates cannot be encoded, and cells are stripped.
        base = label = base.encode(errors="replace").decode().strip() or "?"
        while used[label] or (label != entry.label and label in counts):
            used[base] += 1
            label = f"{base} ({used[base]})"
        used[label] += 1
        unique.append(replace(entry, label=label))
    return unique

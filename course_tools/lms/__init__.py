"""An LMS's files: its download of submissions, its roster, and the gradebook that it imports."""

from .exports import read_roster
from .matching import Entry, match_submissions
from .roster import Roster, Student
from .submissions import Submission, find_submissions, read_single_notebook
from .table import parse_number, read_table

__all__ = [
    "Entry",
    "Roster",
    "Student",
    "Submission",
    "find_submissions",
    "match_submissions",
    "parse_number",
    "read_roster",
    "read_single_notebook",
    "read_table",
]

"""The process that runs a notebook's code. A sandbox holds only this and selfcheck.py."""

"""Every exercise of the course, loaded at once."""

from course_lib.exercises.catalog import load_chapter, read_index

BY_CHAPTER = {chapter: load_chapter(chapter) for chapter in read_index()}
BY_NAME = {exercise.name: exercise for exercises in BY_CHAPTER.values() for exercise in exercises}

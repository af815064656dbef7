"""Choose the encoding of text that does not declare one."""

import charset_normalizer


def detect_encoding(content: bytes, encodings: list[str]) -> str | None:
    """Return the one of `encodings` that `content` is in, or None if none can decode it."""
    # A list of names is not prose, so the thresholds turn off the tests that assume a language.
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=encodings, threshold=1.0, language_threshold=1.1
    )
    # The best match for a short UTF-8 roster is sometimes gb18030 or cp1252.
    if any("utf_8" in match.could_be_from_charset for match in matches):
        return "utf_8"
    best = matches.best()
    return best.encoding if best else None

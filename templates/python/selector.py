from ocarina import Value, selector


@selector("__WORD__")
def word_at(position: int, subject: Value) -> str | None:
    """None means that nothing matched."""
    words = subject.text.split()
    return words[position] if position < len(words) else None

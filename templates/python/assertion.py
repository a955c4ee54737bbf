from ocarina import Value, Verdict, assertion


@assertion("__WORD__")
def at_most_words(most: int, subject: Value) -> Verdict:
    words = len(subject.text.split())
    return Verdict(words <= most, expected=f"at most {most} words", actual=str(words))

from ocarina import Value, Verdict, assertion


@assertion("__WORD__")
def at_most_words(limit: int, subject: Value) -> Verdict:
    words = len(subject.text.split())
    return Verdict(words <= limit, expected=f"at most {limit} words", actual=str(words))

from ocarina import Error, step


@step("__WORD__")
def greet(name: str) -> str:
    if not name:
        raise Error("there is nobody to greet")
    return f"Hello, {name}!"

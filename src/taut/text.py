"""Text for people. What models, files and users wrote must not act on a terminal."""


def printable(text: str, *, multiline: bool = False) -> str:
    """Spell out control, invisible and direction-changing characters as escapes."""
    if text.isprintable():
        return text
    kept = "\n\t" if multiline else ""
    return "".join(
        char if char.isprintable() or char in kept else ascii(char)[1:-1] for char in text
    )


def plural(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"

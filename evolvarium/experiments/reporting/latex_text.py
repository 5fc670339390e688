"""Any text, written so that pdflatex sets it without packages or further fonts."""

import unicodedata

TEXT = (
    {character: f"\\{character}" for character in "&%#_"}
    | {"~": r"\~{}", "^": r"\^{}", '"': r"\texttt{\char34}", "`": "{`}"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row, these would be arguments of the \\ before
    | {"\N{EN DASH}": "{--}", "\N{EM DASH}": "{---}", "“": "{``}", "”": "{''}"}
    | {"\N{LEFT SINGLE QUOTATION MARK}": "{`}", "\N{RIGHT SINGLE QUOTATION MARK}": "{'}"}
    | {"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}"}
    | {"ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}"}
    | {"\N{LATIN SMALL LETTER DOTLESS I}": r"\i{}"}
)
GREEK = (
    r"\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o "
    r"\pi \rho \varsigma \sigma \tau \upsilon \varphi \chi \psi \omega "
    r"A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O "
    r"\Pi P \Sigma T \Upsilon \Phi X \Psi \Omega"
)
# In text, some of these would come from a font that TeX may only have as Type 3 bitmaps.
MATHS = (
    dict(zip("αβγδεζηθικλμνξοπρςστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", GREEK.split(), strict=True))
    | {"$": r"\$", "{": r"\{", "}": r"\}", "\\": r"\backslash", "<": "<", ">": ">", "|": "|"}
    | {"±": r"\pm", "·": r"\cdot", "÷": r"\div", "°": r"{}^\circ", "∞": r"\infty", "√": r"\surd"}
    | {"≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "∈": r"\in", "∇": r"\nabla"}
    | {"→": r"\rightarrow", "←": r"\leftarrow", "↑": r"\uparrow", "↓": r"\downarrow"}
    | {"†": r"\dagger", "∂": r"\partial", "∑": r"\Sigma", "∆": r"\Delta", "\N{PRIME}": "{}'"}
    | {"\N{MULTIPLICATION SIGN}": r"\times", "\N{MINUS SIGN}": "-", "\N{FRACTION SLASH}": "/"}
)
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
MATHS_ACCENTS = {"\u0301": r"\acute", "\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar"}
SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def as_latex(text: str) -> str:
    """A character that TeX's own fonts lack is given by its code point, as in [U+4E2D]."""
    parts: list[str] = []
    for character in unicodedata.normalize("NFC", " ".join(text.split())):
        _add(character, parts)
    return "".join(parts)


def _add(character: str, parts: list[str]) -> None:
    simpler, last = unicodedata.normalize("NFKD", character), "".join(parts[-1:])
    if character in TEXT:
        parts.append(TEXT[character])
    elif character in MATHS:
        parts.append(f"{{${MATHS[character]}$}}")
    elif character == "-" and last.endswith("-"):
        parts.append("{}-")  # two hyphens are no dash
    elif character.isascii() and character.isprintable():
        parts.append(character)
    elif character in ACCENTS and last.isalpha():
        parts[-1] = f"\\{ACCENTS[character]}{{{last}}}"
    elif character in MATHS_ACCENTS and last.startswith("{$"):
        parts[-1] = f"{{${MATHS_ACCENTS[character]}{{{last[2:-2]}}}$}}"
    elif script := SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0]):
        parts.append(f"{script}{{{as_latex(simpler)}}}")
    elif simpler != character:
        for each in simpler:
            _add(each, parts)
    else:
        parts.append(f"{{[U+{ord(character):04X}]}}")

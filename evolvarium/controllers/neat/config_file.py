"""A neat-python config file, read as neat-python reads it."""

import configparser
import difflib
import io
import warnings

from evolvarium.controllers.neat.configuration import DEFAULTS, KEYS, SECTION_OF, STOCK_DEFAULTS
from evolvarium.core.errors import InputError, brief, unknown

COMMENTS = ("#", ";")
LIKENESS = 0.85  # of a misspelt key to the real one, by difflib's measure


def read_settings(text: str) -> dict[str, str]:
    """The file's settings over neat-python's defaults. Keys that it would demand may be missing."""
    parser = configparser.ConfigParser(inline_comment_prefixes=COMMENTS)
    settings: dict[str, str] = {}
    try:
        parser.read_file(io.StringIO(text, newline=None), "the NEAT config")
        sections = {name: _section_for(name, parser) for name in KEYS}
        for name, section in sections.items():
            settings |= {key: section[key] for key in KEYS[name] if key in section}
    except configparser.Error as error:
        raise InputError(" ".join(str(error).split())[:300]) from None
    for name, section in sections.items():
        for key in _own_keys(section):
            if "\n" in (value := section.get(key, "", raw=True)) and "=" in value:
                raise InputError(f"The line after {key} is indented, and so is part of its value.")
            if key not in KEYS[name]:
                _check_stray(key, name, settings)
    for kind in ("activation", "aggregation"):
        if (first := settings.get(f"{kind}_default", "random")) not in ("random", "none"):
            settings.setdefault(f"{kind}_options", first)
    return STOCK_DEFAULTS | settings


def _own_keys(section: configparser.SectionProxy) -> list[str]:
    return [key for key in section if key not in section.parser.defaults()]


def _section_for(name: str, parser: configparser.ConfigParser) -> configparser.SectionProxy:
    """neat-python names a section after its class, so another name stands for other code."""
    if name in parser:
        return parser[name]
    kind = name.removeprefix("Default").lower()
    for own in parser.sections():
        shared = {*_own_keys(parser[own])} & {*KEYS[name]}
        if own not in KEYS and len(shared) >= (1 if kind in own.lower() else 3):
            raise InputError(
                f"The config has [{own}] in place of [{name}], and Evolvarium runs only "
                "neat-python's default classes. To train with them, rename the section."
            )
    return parser[parser.default_section]


def _check_stray(key: str, name: str, settings: dict[str, str]) -> None:
    """neat-python skips these in [DefaultGenome], and refuses them in its other sections."""
    if name != "DefaultGenome":
        if key in SECTION_OF:
            raise InputError(f"{key} belongs in [{SECTION_OF[key]}], not in [{name}].")
        reason = unknown(f"key of [{name}]", key, KEYS[name])
        raise InputError(f"{reason} A key of your own can go in a section of your own.")
    left_out = [each for each in DEFAULTS if each not in settings]
    for meant in difflib.get_close_matches(key[:200], left_out, 1, LIKENESS):
        message = f"[{name}] has no setting {brief(key)}. Did you mean {meant} in "
        message += f"[{SECTION_OF[meant]}]?"
        if meant not in STOCK_DEFAULTS:  # neat-python would stop, for lack of it
            raise InputError(message)
        warnings.warn(f"{message} It is skipped.", stacklevel=2)


def read_as_in_0_1(text: str) -> dict[str, str]:
    """As the runs stored in format 1 took a file: every section's keys, and no stock defaults."""
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=COMMENTS)
    try:
        parser.read_string(text)
    except configparser.Error:  # no such run began
        return {}
    return {key: value for section in parser.values() for key, value in section.items()}

"""MkDocs hooks that let pages link to any file of the repository, as they do when read there.

The README and the changelog become pages. So does each linked folder or source file.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
TOP_PAGES = {ROOT / "README.md": "index.md", ROOT / "CHANGELOG.md": "changelog.md"}
LANGUAGES = {".py": "python", ".c": "c", ".toml": "toml", ".json": "json", ".cff": "yaml"}
LINK = re.compile(r"(?<=\]\()[^)#:\s]+(?=[)#])")
UNSEARCHED = "---\nsearch:\n  exclude: true\n---\n"

folders: dict[str, Path] = {}  # by page, the one that its links are relative to


def on_files(files, config):
    waiting = [*TOP_PAGES]
    for file in files.documentation_pages():
        folders[file.src_uri] = Path(file.abs_src_path).resolve().parent
        waiting += linked(file.content_string, folders[file.src_uri])
    while waiting:
        path = waiting.pop()
        place = place_of(path)
        if path.is_relative_to(DOCS) or place in files.src_uris:
            continue
        if place.endswith(".md"):
            text, folders[place] = page_for(path), path if path.is_dir() else path.parent
            waiting += linked(text, folders[place])
            source = {"content": text}
        else:
            source = {"abs_src_path": str(path)}
        files.append(File.generated(config, place, inclusion=InclusionLevel.NOT_IN_NAV, **source))


def on_page_markdown(markdown, page, **_):
    here = page.file.src_uri

    def relinked(link):
        found = linked(f"]({link[0]})", folders[here])
        return posixpath.relpath(place_of(*found), posixpath.dirname(here)) if found else link[0]

    return LINK.sub(relinked, markdown)


def linked(text, folder):
    """Those that exist. MkDocs reports the others."""
    paths = [(folder / link).resolve() for link in LINK.findall(text)]
    return [path for path in paths if path.exists() and path.is_relative_to(ROOT)]


def place_of(path):
    """Among the site's sources."""
    if path in TOP_PAGES:
        return TOP_PAGES[path]
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    is_shown = path.is_dir() or path.suffix in LANGUAGES
    return f"source/{path.relative_to(ROOT).as_posix()}{'.md' * is_shown}"


def page_for(path):
    title = f"{UNSEARCHED}# {path.relative_to(ROOT).as_posix()}\n\n"
    if path.is_dir():
        names = sorted(each.name for each in path.iterdir() if not each.name.startswith((".", "_")))
        return title + "".join(f"- [{name}]({name})\n" for name in names)
    text = path.read_text(encoding="utf-8")
    return text if path.suffix == ".md" else f"{title}````{LANGUAGES[path.suffix]}\n{text}\n````\n"

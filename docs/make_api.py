"""Write api.md from the docstrings of the public names: python docs/make_api.py"""

import inspect
import re
from pathlib import Path

import cvicube
from cvicube.tools.result import Result

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

Every name is imported from `cvicube`. `python docs/make_api.py` writes this page from the docstrings, whose examples
run as tests.
"""
LISTS = ("Parameters", "Returns", "Raises", "Attributes", "See Also")


def sections(documented):
    """Return a numpydoc docstring's sections by title. The text before the first has the title ""."""
    first, *rest = re.split(r"^(\S.*)\n-{3,}\n", inspect.getdoc(documented) or "", flags=re.MULTILINE)
    return {title: text.strip("\n") for title, text in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True)}


def items(text):
    """Return the names, the type and the description of each item in a section that is a list."""
    found = re.findall(r"^(\S.*?)(?: : (.*))?$((?:\n+ +.*)*)", text, re.MULTILINE)
    return [(names, kind, " ".join(description.split())) for names, kind, description in found]


def public_names():
    return {name: getattr(cvicube, name) for name in sorted(cvicube.__all__, key=str.lower)}


def returned_classes():
    """Return the package's own classes that public functions return, after the base of the tools' results."""
    returned = (one.__annotations__.get("return") for one in public_names().values() if inspect.isfunction(one))
    own = [one for one in returned if inspect.isclass(one) and one.__module__.startswith("cvicube.")]
    return {one.__name__: one for one in (Result, *sorted(own, key=lambda one: one.__name__))}


def call(name, function):
    """Return the signature without its annotations, which the docstring gives in words."""
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name not in ("self", "cls")]
    return name + str(inspect.Signature([one.replace(annotation=one.empty) for one in parameters]))


def methods(cls):
    """Return a line for each method that the class itself documents."""
    lines = []
    for name, member in vars(cls).items():
        if name[0] != "_" and inspect.isroutine(member) and not isinstance(member, property) and member.__doc__:
            function = getattr(cls, name)
            if inspect.isfunction(function) or inspect.ismethod(function):
                summary = " ".join(sections(function)[""].partition("\n\n")[0].split())
                lines.append(f"- `{call(name, function)}`: {summary}")
    return "\n".join(lines)


def entry(name, documented, is_called):
    parts = [f"### {name}", *[f"`{call(name, documented)}`"] * is_called]
    for title, text in sections(documented).items():
        if title in LISTS:
            text = "\n".join(_item(title, *item) for item in items(text))
        elif title == "Examples":
            text = f"```pycon\n{text}\n```"
        parts += [f"**{title}**"] * bool(title) + [text]
    if inspect.isclass(documented) and (lines := methods(documented)):
        parts += ["**Methods**", lines]
    return "\n\n".join(parts)


def _item(title, names, kind, description):
    kind, description = ("", kind) if title == "See Also" else (kind, description)
    return f"- `{names}`" + f" ({kind})" * bool(kind) + f": {description}" * bool(description)


def page():
    names, classes = public_names(), returned_classes()
    classes = {name: one for name, one in classes.items() if name not in names}
    contents = ", ".join(f"[`{name}`](#{name.lower()})" for name in names)
    parts = [INTRODUCTION.strip(), contents, "## Functions and classes"]
    parts += [entry(name, one, True) for name, one in names.items()]
    parts += ["## What they return", *(entry(name, one, False) for name, one in classes.items())]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

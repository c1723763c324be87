"""Seeded slips of the kind that people make, applied to programs that are right."""

import random
import re

TOKEN = re.compile(r"[A-Za-z_]\w*|\d+(?:\.\d*)?|\S")
COMMENT = re.compile(r"\s*(?:$|!(?!\$)|//|/\*|\* |#include)")
DIRECTIVE = re.compile(r"(?:\$|pragma )(?:acc|omp)", re.IGNORECASE)
STRAY = ["0", "-1", "1.5", '"a"', "(1)", "(:)", "[0]", "*", ",", ":", "&", "()", "%x", ".x", "="]


def _with_other_token(line, tokens, chance):
    """A word becomes another of the program's, is misspelt, vanishes or gains a neighbour."""
    token = chance.choice(list(TOKEN.finditer(line)))
    alike = [each for each in tokens if each[0].isalpha() == token[0][0].isalpha()]
    text = chance.choice(
        [
            *chance.choices(alike, k=5),
            token[0][:-1],
            "",
            chance.choice(STRAY),
            token[0] + chance.choice(STRAY),
        ]
    )
    return line[: token.start()] + text + line[token.end() :]


def _with_other_name(line, names, chance):
    """The syntax stays right, so the mistake reaches the later stages."""
    found = [token for token in TOKEN.finditer(line) if token[0] in names]
    if not found:
        return ""
    token = chance.choice(found)
    return line[: token.start()] + chance.choice(names) + line[token.end() :]


def with_mistake(text, seed):
    chance = random.Random(seed)
    lines = text.split("\n")
    code = [number for number, line in enumerate(lines) if not COMMENT.match(line)]
    directives = [number for number in code if DIRECTIVE.search(lines[number])] or code
    tokens = [token for number in code for token in TOKEN.findall(lines[number])]
    names = sorted(set(re.findall(r"(\b[a-z]\w*)(?:\(.*?\)|\[.*?\])* *=(?!=)", text))) or tokens
    at = chance.choice(chance.choice([code, directives]))
    match chance.choice(["token"] * 4 + ["name"] * 4 + ["drop", "move", "copy", "clause"]):
        case "token":
            lines[at] = _with_other_token(lines[at], tokens, chance)
        case "name":
            lines[at] = _with_other_name(lines[at], names, chance)
        case "drop":
            del lines[at]
        case "move":
            lines.insert(at + chance.choice([-2, -1, 1, 2]), lines.pop(at))
        case "copy":
            lines.insert(chance.choice(code), lines[at])
        case "clause":
            clause = chance.choice(["private(", "firstprivate(", "reduction(+:", "copy(", "if("])
            lines[chance.choice(directives)] += f" {clause}{chance.choice(names)})"
    return "\n".join(lines)

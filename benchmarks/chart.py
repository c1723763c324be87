"""Draws the gains as bars on a logarithmic scale, in SVG."""

from math import ceil, floor, log2
from statistics import geometric_mean

COLOURS = {"small": "#9ecae1", "large": "#08519c"}
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 720, 140, 50, 60, 11, 7


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'


def draw(gains: dict[str, dict[str, float]], cores: int) -> str:
    """`gains` gives, for each size, each kernel's gain."""
    last = gains[next(reversed(gains))]
    names = sorted(last, key=last.get, reverse=True)
    rows = {name: {size: each[name] for size, each in gains.items()} for name in names}
    rows["geometric mean"] = {size: geometric_mean(each.values()) for size, each in gains.items()}
    powers = [log2(gain) for row in rows.values() for gain in row.values()]
    low, high = min(floor(min(powers)), 0), max(ceil(max(powers)), 1)
    pitch = BAR * len(gains) + GAP
    bottom = TOP + pitch * len(rows)

    def place(gain: float) -> float:
        return LEFT + (log2(gain) - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 26}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(
            10, 22, f"Speed against the fastest other compiler, on {cores} cores", 'font-size="15"'
        ),
    ]
    for position, size in enumerate(gains):
        x = LEFT + 100 * position
        parts.append(f'<rect x="{x}" y="35" width="11" height="11" fill="{COLOURS[size]}"/>')
        parts.append(_text(x + 16, 45, f"{size} size"))
    for gain in (2.0**power for power in range(low, high + 1)):
        shade = "#333" if gain == 1 else "#ddd"
        parts.append(f'<path d="M{place(gain):.0f} {TOP - 4}V{bottom}" stroke="{shade}"/>')
        parts.append(_text(place(gain), bottom + 15, f"{gain:g}&#215;", 'text-anchor="middle"'))
    for number, (name, row) in enumerate(rows.items()):
        top = TOP + pitch * number
        parts.append(_text(LEFT - 8, top + pitch / 2, name, 'text-anchor="end"'))
        for position, (size, gain) in enumerate(row.items()):
            start, end = sorted((place(1), place(gain)))
            y = top + BAR * position
            parts.append(
                f'<rect x="{start:.0f}" y="{y}" width="{end - start:.0f}" height="{BAR - 1}" '
                f'fill="{COLOURS[size]}"/>'
            )
            parts.append(_text(end + 4, y + BAR - 2, f"{gain:.2f}", 'font-size="10"'))
    return "\n".join([*parts, "</svg>", ""])

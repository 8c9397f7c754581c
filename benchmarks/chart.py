"""A bar chart as SVG, with no background, in colours that read on both light and dark pages."""

from collections.abc import Mapping
from html import escape

_WIDTH, _BARS_LEFT, _LONGEST_BAR = 760, 132, 480
_TOP, _PITCH, _BAR_HEIGHT = 62, 32, 20
_INK, _BAR, _ACCENT = "#767e88", "#8c959f", "#2f81f7"


def bar_chart(title: str, subtitle: str, seconds: Mapping[str, float], ours: str) -> str:
    """A bar for each program, fastest first, on a linear scale from zero."""
    height, scale = _TOP + _PITCH * len(seconds), _LONGEST_BAR / max(seconds.values())
    ranked = sorted(seconds, key=seconds.get)
    labels = {name: f"{seconds[name]:,.1f} s" for name in ranked}
    spoken = f"{title}: " + ", ".join(f"{name} {label}" for name, label in labels.items())
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" role="img" fill="{_INK}" font-size="15" '
        'font-family="system-ui, Helvetica, Arial, sans-serif">',
        f"<title>{escape(spoken)}</title>",
        f'<text y="20" font-size="17" font-weight="bold">{escape(title)}</text>',
        f'<text y="42" font-size="14">{escape(subtitle)}</text>',
    ]
    for place, name in enumerate(ranked):
        top, length = _TOP + _PITCH * place, max(seconds[name] * scale, 1)
        if name == ours:
            words, bar, label = f' fill="{_ACCENT}" font-weight="bold"', "", labels[name]
        else:
            words, bar = "", f' fill="{_BAR}" fill-opacity="0.6"'
            label = f"{labels[name]} ({seconds[name] / seconds[ours]:.1f}×)"
        lines.append(
            f'<g{words} transform="translate({_BARS_LEFT} {top})">'
            f'<text x="-10" y="15" text-anchor="end">{escape(name)}</text>'
            f'<rect width="{length:.1f}" height="{_BAR_HEIGHT}" rx="2"{bar}/>'
            f'<text x="{length + 8:.1f}" y="15">{label}</text></g>'
        )
    return "\n".join([*lines, "</svg>\n"])

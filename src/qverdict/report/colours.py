"""One colour for each family, and for each of up to fifty classes."""

import colorsys

# The first six are Okabe and Ito's, which colour-blind readers can tell apart.
_CYCLE = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#6a4c93",
    "#8c6d31",
    "#b2182b",
    "#8fb010",
    "#303030",
    "#e030c8",
    "#10d0c0",
    "#989898",
)
_NAMED = {
    "quantum": _CYCLE[0],
    "quantum-inspired": _CYCLE[5],
    "classical": _CYCLE[1],
    "control": "#777777",
    "ink": "#222222",
}


def colour_of(which: int | str) -> str:
    if isinstance(which, str):
        return _NAMED[which]
    if which < len(_CYCLE):
        return _CYCLE[which]
    # Steps of the golden ratio never return to a hue.
    parts = colorsys.hls_to_rgb(which * 0.618034 % 1, (0.3, 0.5, 0.68)[which % 3], 0.7)
    return "#" + "".join(f"{round(255 * part):02x}" for part in parts)

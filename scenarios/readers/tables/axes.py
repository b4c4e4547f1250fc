"""From a table's own axes to east, north and up."""

from scenarios.readers.tables.dated import DatedTable, Reading

AXES = ("east", "north", "up")
_OPPOSITE = {"west": "east", "south": "north", "down": "up"}


def orient(table: DatedTable, reading: Reading) -> tuple[str, int]:
    """The axis along which a column lies, and its sign."""
    axis = reading.name.axis or ""
    stated = {str(letter): str(way) for letter, way in table.layout.axes.items()}
    way = stated.get(axis, axis)
    if way in ("z", "h") and not stated:
        table.sheet.notes.append(f"{way} was read as up: if it points down, set axes")
        way = "up"
    if way not in AXES and way not in _OPPOSITE:
        raise table.sheet.error(
            f"surveys differ on where {axis} points. Say so, as in "
            'axes = { x = "east", y = "north", z = "up" }',
            reading.column,
        )
    return (_OPPOSITE[way], -1) if way in _OPPOSITE else (way, 1)

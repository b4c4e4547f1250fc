"""What a scenario can say about its maps. Kept free of heavy imports, for a quick start-up."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from scenarios.section import Section

LengthUnit = Literal["mm", "cm", "m", "in", "ft", "us_ft"]


class BenchedCut(Section):
    """A straight benched face between a level floor and a level crest."""

    toe: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The middle of the foot of the lowest face."""
    dip_direction_deg: float = Field(ge=0, le=360)
    """The way the faces look."""
    face_dip_deg: float = Field(gt=0, le=90)
    """The dip of each bench face."""
    bench_height_m: float = Field(gt=0)
    """The height of each bench."""
    benches: int = Field(default=1, ge=1, le=200)
    """The number of benches."""
    berm_width_m: float = Field(default=0.0, ge=0)
    """The level width between two faces."""
    margin_m: float | None = Field(default=None, gt=0)
    """How far the ground reaches beyond the cut. Default: thrice its height, or as rock needs."""


class TerrainFile(Section):
    """A ground or sliding surface from a survey file."""

    file: Path | None = None
    """A raster, a point cloud, a mesh, or a CAD or GIS file with heights."""
    crs: str | None = None
    """Replaces the file's own CRS, as in "EPSG:31254"; nothing is reprojected. "local" drops it."""
    y_up: bool = False
    """The file's y is up and its z is south, as modelling programs save meshes."""
    unit: LengthUnit | None = None
    """The unit of the file's coordinates. Default: what it or its CRS states, else metres."""
    z_unit: LengthUnit | None = None
    """The unit of its heights. Default: the one that it states for them, else `unit`."""
    nodata: float | None = None
    """A height that stands for no data, beside the one that the file declares."""
    classes: tuple[int, ...] | None = Field(default=None, min_length=1)
    """The LAS classes that are ground. Default: ground, key points and roads, if classified."""
    layers: tuple[str, ...] | None = Field(default=None, min_length=1)
    """The layers, tables, surfaces or string numbers to read. Default: all that are not hidden."""
    height_field: str | None = None
    """The attribute that holds the heights of a GIS file's contours or points."""
    columns: tuple[Literal["east", "north", "up", "skip"], ...] | None = None
    """The order of the columns of a text cloud. Default: its headings, else east, north, up."""
    max_gap_m: float | None = Field(default=None, gt=0)
    """Wider gaps between points are no data. Default: 20 point spacings; none for contours."""
    encoding: str = "utf-8"
    """The encoding of a text cloud. UTF-16, Windows-1252 and GBK need no setting."""


class OutlineFile(Section):
    """An outline from GeoJSON, a shapefile, GeoPackage, KML, DXF, LandXML or Surpac strings."""

    file: Path
    """For a slide it holds one polygon, which may be concave or have holes."""
    layers: tuple[str, ...] | None = None
    """The layers, named features or string numbers to read. Default: all but the hidden."""
    unit: LengthUnit | None = None
    """For a file that states neither a CRS nor a unit. Default: metres, if the terrain is."""

    @classmethod
    def of(cls, given: "Path | OutlineFile") -> "OutlineFile":
        """A bare path stands for a table with no other key."""
        return cls(file=given) if isinstance(given, Path) else given

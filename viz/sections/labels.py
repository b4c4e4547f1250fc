"""A scenario's dotted keys in words."""

UNITS = {  # by the ending of a key; the first that fits counts
    "kg_m3": "kg/m³",
    "pa_s_m": "Pa s/m",
    "gpa_m": "GPa/m",
    "m_per_mm": "m/mm",
    "per_m": "1/m",
    "per_s": "1/s",
    "mm_s": "mm/s",
    "mm_day": "mm/day",
    "m_s": "m/s",
    "deg_s": "degrees/s",
    "deg": "degrees",
    "kpa": "kPa",
    "mpa": "MPa",
    "kn": "kN",
    "kj": "kJ",
    "hz": "Hz",
    "m3": "m³",
    **{unit: unit for unit in ("mm", "kg", "m", "s", "days")},
}
PLACES = "position", "point", "points", "outline", "line", "toe", "origin", "outlet", "vertices"
WORDS = {"ppv": "peak velocity", "crs": "CRS", "jrc": "JRC", "jcs": "JCS", "sd": "SD"}
UNKNOWNS = {  # those that a back-analysis finds, where the key alone says too little
    "slide.persistence": "JPR at the start",
    "slide.persistence_growth_per_m": "JPR added by each metre of slip",
    "slide.viscosity_pa_s_m": "Viscosity, Pa s/m",
    "slide.fast_strength_gain": "Share of strength that speed can add",
    "slide.rate_effect": "Rate effect of the creep law",
    "water.gain_m_per_mm": "Head from each mm of rain, m",
    "water.drainage_days": "Drainage time, days",
    "water.soil_mm": "Rain that dry soil takes up, mm",
    "water.evaporation_mm_day": "Evaporation, mm/day",
    "water.evaporation_peak_day": "Day of the year with most evaporation",
    "water.delay_days": "Delay of the rain, days",
    "water.level_lag_days": "Lag behind the reservoir, days",
    "water.piezometer_gain": "Head from each metre of the piezometer, m",
    "water.piezometer_datum_m": "Piezometer's reading at no head, m",
    "blasting.amplification": "Shaking by blasts, as a multiple",
}


def label_of(key: str) -> tuple[str, str]:
    """In words, and its unit."""
    *tables, name = key.split(".")
    ending = next((one for one in UNITS if name.endswith(f"_{one}")), "")
    unit = UNITS.get(ending, "m" * (name in PLACES))
    words = " ".join(WORDS.get(word, word) for word in name.removesuffix(f"_{ending}").split("_"))
    label = f"{' '.join(tables).replace('_', ' ')}: {words}".removeprefix(": ")
    return label[:1].upper() + label[1:], unit


def unknown_label(key: str) -> str:
    return UNKNOWNS.get(key) or ", ".join(filter(None, label_of(key)))


def unknown_form(key: str, usual: str) -> str:
    """A datum may be a height above the sea, of which the last digits matter."""
    return {"slide.persistence": ".4f", "water.piezometer_datum_m": ".2f"}.get(key, usual)

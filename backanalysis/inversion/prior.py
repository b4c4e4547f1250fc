"""What is unknown before the readings. Each unknown is a function of a standard normal number."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import erf, ndtr

from backanalysis.inversion.unknowns import Errors, Law, Slopes
from scenarios.arrays import Array
from scenarios.build.strengths import SurfaceLaw
from scenarios.build.timeline import Hydrology, Timeline
from scenarios.schema.scenario import Inversion

GIVEN_FACTOR = 2.0  # round a value that the user need not have given
RATE_EFFECTS = 0.004, 1.0  # from about the least that rock shows, to Bingham's straight line
MOST_SOIL_MM, MOST_DELAY_DAYS, LAGS_DAYS = 400.0, 60.0, (1.0, 200.0)
PACES, STRAYS, WANDERS = (0.03, 1.0), (0.001, 1.0), (0.005, 3.0)
MESH_ERROR = 0.008  # of a safety factor: one standard deviation between two cuts of one slope
Transform = Callable[[Array], Array]


@dataclass(frozen=True)
class Scales:
    """Of a record. How far a model can be wrong is measured in them."""

    net_mm: float | Array
    pace_mm_day: float | Array
    noise_mm: float | Array
    stations: int = 1


@dataclass(frozen=True)
class Prior:
    """The JPR and the viscosity are not here: they have coordinates in `posterior.py`."""

    settings: Inversion
    given: tuple[str, ...]  # the laws of the water that the scenario names
    surface: SurfaceLaw
    hydrology: Hydrology
    amplification: float | None  # None without blasts
    drivers: tuple[str, ...]  # of "rain", "piezometer", "head" and "level"
    per_fos: float  # the JPR that a whole unit of the safety factor is worth
    most_gain: float
    thickness_m: float

    @property
    def mesh_error(self) -> float:
        """Of the JPR."""
        return MESH_ERROR * self.per_fos

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self._transforms, "growth", "station_gain", *Errors._fields)

    def slopes(
        self, normals: Array, scales: Scales, timeline: Timeline, shortfall: Array | float = 0.0
    ) -> Slopes:
        """From (slopes, names), with the scenario's JPR and viscosity.

        The wander is a share of the worst day's `shortfall`. Were it not, a steady record would
        pass for proof of a large shortfall, beside which any wander is small.
        """
        z, ones = dict(zip(self.names, normals.T, strict=True)), np.ones(len(normals))
        values = self.hydrology._asdict() | self.surface._asdict() | {"amplification": 1.0}
        values |= {name: transform(z[name]) for name, transform in self._transforms.items()}
        if "piezometer" in self.drivers:
            values["piezometer_datum_m"] = self._datum_m(z["piezometer_datum_m"], timeline)
        scatter = self.settings.station_scatter / np.sqrt(scales.stations)
        values["station_gain"] = np.exp(scatter * z["station_gain"])
        values["persistence_growth_per_m"] += self._growth_per_m(z["growth"], scales.net_mm)
        errors = Errors(
            noise=0.35 + 0.55 * np.exp(0.7 * z["noise"]),
            drift_mm=scales.noise_mm * _between(z["drift_mm"], 0.1, 5.0),
            drift_days=_between(z["drift_days"], 2.0, 100.0),
            pace=_between(z["pace"], *PACES),
            stray_mm=30 * scales.pace_mm_day * _between(z["stray_mm"], *STRAYS),
            wander=self.per_fos * shortfall * _between(z["wander"], *WANDERS),
            wander_days=_between(z["wander_days"], 20.0, 3000.0),
        )
        law, water = (kind(*(values[k] * ones for k in kind._fields)) for kind in (Law, Hydrology))
        return Slopes(law, water, errors)  # type: ignore[arg-type]

    def head_factors(self, laws: Hydrology) -> Array:
        """Their gains over the scenario's."""
        key = "gain_m_per_mm" if "rain" in self.drivers else "piezometer_gain"
        return np.asarray(getattr(laws, key) / (getattr(self.hydrology, key) or 1.0))

    def viscosity_density(self, viscosity_pa_s_m: Array) -> Array:
        """The log of the density of its log: even within the factor, and falling away beyond."""
        half = np.log(self.settings.viscosity_factor)
        tail = max(0.15 * half, 0.01)
        beyond = np.abs(np.log(viscosity_pa_s_m / self.surface.viscosity_pa_s_m)) - half
        return np.asarray(-np.maximum(beyond, 0) / tail - np.log(2 * (half + tail)))

    @cached_property
    def _transforms(self) -> dict[str, Transform]:
        settings, usual, surface = self.settings, self.hydrology, self.surface
        gain, fewer = surface.fast_strength_gain, settings.fast_strength_factor
        found: dict[str, Transform] = {
            "fast_strength_gain": lambda z: np.minimum(
                gain * fewer ** (np.where(z < 0, z, z / 3) / 2.5), self.most_gain
            ),
            "rate_effect": _near(surface.rate_effect, GIVEN_FACTOR)
            if surface.rate_effect
            else lambda z: _between(z, *RATE_EFFECTS),
        }

        def add(name: str, otherwise: Transform) -> None:
            is_given = name in self.given
            found[name] = _near(getattr(usual, name), GIVEN_FACTOR) if is_given else otherwise

        if "rain" in self.drivers:
            found["gain_m_per_mm"] = _near(usual.gain_m_per_mm, settings.gain_factor)
            found["drainage_days"] = _near(usual.drainage_days, settings.drainage_factor)
            add("soil_mm", lambda z: _none_or_up_to(z, MOST_SOIL_MM))
            add("evaporation_mm_day", lambda z: 2.0 * np.exp(0.5 * z))
            add("delay_days", lambda z: _none_or_up_to(z, MOST_DELAY_DAYS))
            doubt_days = 20 if "evaporation_peak_day" in self.given else 182.6
            found["evaporation_peak_day"] = lambda z: (
                usual.evaporation_peak_day + doubt_days * erf(z / 2**0.5)
            )
        elif {"piezometer", "head"} & set(self.drivers):
            found["piezometer_gain"] = _near(usual.piezometer_gain, settings.gain_factor)
        if "piezometer" in self.drivers:
            found["piezometer_datum_m"] = lambda z: z
        if "level" in self.drivers:
            add("level_lag_days", lambda z: _between(z, *LAGS_DAYS))
        if self.amplification:
            found["amplification"] = _near(self.amplification, settings.blast_factor)
        return found

    def _datum_m(self, z: Array, timeline: Timeline) -> Array:
        datum_m, (low_m, high_m) = self.hydrology.piezometer_datum_m, _span(timeline.gauge_m)
        if self.datum_is_credible(timeline):
            return datum_m + z * 0.1 * min(self.thickness_m, 3 * (high_m - low_m) + 1)
        # Anywhere from well inside the readings to half the mass's thickness below them.
        top_m, bottom_m = (low_m + high_m) / 2, low_m - self.thickness_m / 2
        return np.asarray(top_m + (bottom_m - top_m) * ndtr(z))

    def datum_is_credible(self, timeline: Timeline) -> bool:
        """It is not if the water would never reach the surface, or always be above the ground."""
        low_m, high_m = _span(timeline.gauge_m - self.hydrology.piezometer_datum_m)
        return high_m > 0 and low_m < self.thickness_m

    def _growth_per_m(self, z: Array, net_mm: float | Array) -> Array:
        if (most := self.settings.growth_per_m) is not None:
            return np.asarray(most * np.maximum(2 * ndtr(z) - 1, 0))
        # As a change of the safety factor over the whole record: none as often as not.
        change = 0.012 * np.sign(z) * np.expm1(1.5 * np.maximum(np.abs(z) - 0.6, 0))
        return np.asarray(change * self.per_fos / (net_mm / 1e3))


def drivers_of(timeline: Timeline) -> tuple[str, ...]:
    rain, piezometer = timeline.rain_mm is not None, timeline.has_piezometer
    has = {"rain": rain, "piezometer": piezometer, "level": timeline.has_level_record}
    has["head"] = not (rain or piezometer) and bool(timeline.gauge_m.any())
    return tuple(name for name, there in has.items() if there)


def _span(values: Array) -> tuple[float, float]:
    return float(values.min()), float(values.max())


def _even(z: Array) -> Array:
    """Even from -1 to 1, but for one time in twenty, when it is beyond."""
    return np.asarray(erf(z / 2**0.5) / 0.95 + 0.5 * np.sign(z) * np.maximum(np.abs(z) - 1.96, 0))


def _near(value: float, factor: float) -> Transform:
    return lambda z: value * factor ** _even(z)


def _between(z: Array, least: float, most: float) -> Array:
    """Never below `least`: exact readings would be fitted closer than the surrogate is true."""
    return np.maximum(np.sqrt(least * most) * np.sqrt(most / least) ** _even(z), least)


def _none_or_up_to(z: Array, most: float) -> Array:
    """None for a third of all slopes, and mostly little for the rest."""
    return np.asarray(most * np.maximum(1.5 * ndtr(z) - 0.5, 0) ** 2)

"""CPU time of the pictures, the exports and the report: at first, and in an update.

python benchmarks/drawing.py results/starter scenarios/cases/starter/readings.csv
"""

import argparse
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from backanalysis.forecast.station import StationForecast, forecast_station
from scenarios.folder import Folder
from scenarios.readers.monitoring import read_monitoring
from scenarios.schema.loads import Monitoring
from viz.check import write_check_picture
from viz.exports import write_exports
from viz.kept import KEPT
from viz.report import write_report
from viz.results import Results


def drawing_s(folder: Folder, forecast: StationForecast) -> float:
    """With that of the process that draws in 3D."""
    start_s, results = sum(os.times()[:4]), Results(folder.path, "hazard")
    write_check_picture(folder)
    write_exports(folder, results)
    results.forecast = forecast
    write_report(folder, results)
    return sum(os.times()[:4]) - start_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a folder that `analyse` has written")
    parser.add_argument("readings", type=Path)
    given = parser.parse_args()
    record = read_monitoring(given.readings, Monitoring())
    forecast = forecast_station(record, record.stations[0], 6)
    with TemporaryDirectory() as scratch, Folder(Path(scratch)) as folder:
        for stage in given.results.glob("*.h5"):
            shutil.copy(stage, scratch)
        first_s, update_s = drawing_s(folder, forecast), drawing_s(folder, forecast)
        folder.discard(f"{KEPT}/*-model.png")  # which shows the warnings
        warned_s = drawing_s(folder, forecast)
    print(f"First: {first_s:.1f} s")
    for name, seconds in (("Update", update_s), ("Update with other warnings", warned_s)):
        print(f"{name}: {seconds:.1f} s, {seconds / first_s:.2f} of the first")


if __name__ == "__main__":
    main()

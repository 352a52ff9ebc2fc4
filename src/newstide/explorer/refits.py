"""What other fits found of each topic: the results of `robust`, for the topic's page."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from newstide.explorer.assets import Asset, data_asset, indexed
from newstide.explorer.details import DECIMALS

INDEX = "refits"


@dataclass(frozen=True)
class Refits:
    table: pl.DataFrame  # topic, verdict, fits
    notes: Mapping[int, str]
    envelope: pl.DataFrame  # topic, period, lowest, highest, smoothed_lowest, smoothed_highest
    spikes: pl.DataFrame  # topic, peak, found_in

    def assets(self, periods: pl.Series) -> Iterator[Asset]:
        places = periods.to_frame("period").with_row_index("at")
        envelopes = self.envelope.join(places, "period", maintain_order="left")
        spikes = self.spikes.join(places, left_on="peak", right_on="period", maintain_order="left")
        ends = pl.col("^.*(lowest|highest)$").cast(pl.Float64).fill_nan(None).round(DECIMALS)

        def of_topic(topic: int, fits: int) -> Asset:
            found = {
                "fits": fits,
                "note": self.notes[topic],
                "envelope": envelopes.filter(topic=topic)
                .select("at", ends)
                .to_dict(as_series=False),
                "spikes": dict(spikes.filter(topic=topic).select("at", "found_in").rows()),
            }
            return data_asset(f"{INDEX}-{topic}", found)

        index = {"verdicts": dict(self.table.select("topic", "verdict").rows())}
        return indexed(INDEX, index, (of_topic(*row) for row in self.table["topic", "fits"].rows()))

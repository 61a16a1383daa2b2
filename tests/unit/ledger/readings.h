#pragma once

#include <string>

#include "ledger/meter.h"

namespace autoscaler::ledger {

// An hour before midnight, UTC, on 2027-01-01.
inline absl::Time Minute(double minutes) {
  return absl::FromCivil(absl::CivilHour(2027, 1, 1, 23), absl::UTCTimeZone()) +
         absl::Minutes(minutes);
}

// A machine for a dollar a minute.
inline Reading::InUse Worker(std::string id, Use use, double launched_at = 0) {
  return {{.instance_id = std::move(id),
           .request_id = "r",
           .node_type = "cpu",
           .market = "spot",
           .price_per_hour = 60,
           .began_at = Minute(launched_at)},
          use};
}

inline Run NewRun(std::string id, double minute = 0) {
  return {.id = std::move(id), .began_at = Minute(minute), .billed_to = Minute(minute)};
}

// Takes the reading in each of the minutes, and bills the last one whole.
inline void Watch(Meter& meter, int from, int to, Reading reading) {
  for (int minute = from; minute < to; ++minute) {
    reading.at = Minute(minute);
    meter.Take(reading);
  }
  meter.AdvanceTo(Minute(to));
}

}  // namespace autoscaler::ledger

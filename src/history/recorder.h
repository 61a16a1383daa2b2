#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "history/format.h"
#include "history/work_tracker.h"

namespace autoscaler::history {

// Turns the reconciler's states into the text of a history; see format.h. It does no I/O.
class Recorder {
 public:
  // Call it after each Step. Returns the lines to append, which are usually none.
  std::string Observe(const reconciler::State& state, absl::Time now);
  // Returns the lines that end the segment.
  std::string Finish();
  // Some lines were not stored. The next ones begin a segment.
  void StartOver();

 private:
  struct FleetLevel {
    int64_t workers = 0;
    double price_per_hour = 0;
    int64_t unpriced = 0;

    bool operator==(const FleetLevel&) const = default;
  };
  // What the current segment has said, and what its next line will.
  struct Segment {
    absl::Time began_at;
    absl::Time written_at = absl::InfinitePast();
    // In all, and of the first line, which starts again all that was running.
    size_t bytes = 0;
    size_t first_bytes = 0;
    std::map<const WorkKind*, int64_t> kinds;
    int64_t runs = 0;
    std::set<std::string> types;
    std::optional<FleetLevel> fleet;
    Value floor = Value::List();

    Value news = Value::Map();
    std::vector<std::pair<absl::Time, FleetLevel>> fleet_changes;
    absl::Duration coarse;
  };

  std::string BeginSegment(const reconciler::State& state, absl::Time now);
  void NoteFleet(const reconciler::State& state, absl::Time now);
  void NoteFloor(const std::vector<Request>& floor);
  int64_t TicksAt(absl::Time time) const;
  // Numbers the pieces that are settled or have ended, and adds them to the line.
  void AddStarts(std::vector<EndedPiece>& ended, bool is_last, Value& line);
  void AddEnds(const std::vector<EndedPiece>& ended, Value& line) const;
  // Empty if there is no news and the last line is recent.
  std::string WriteLine(bool is_last);

  WorkTracker tracker_;
  std::optional<Segment> segment_;
  // Since when Ray has been in sight without a gap, when it last was, and the last looks at the
  // work and at the machines.
  absl::Time watching_since_;
  absl::Time seen_at_ = absl::InfinitePast();
  absl::Time looked_at_ = absl::InfinitePast();
  absl::Time fleet_noted_at_ = absl::InfinitePast();
  absl::Time tried_line_at_ = absl::InfinitePast();
  // How many bytes may be written. While it is negative, the work is not looked at.
  double allowance_ = kBurstBytes;
};

}  // namespace autoscaler::history

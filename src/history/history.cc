#include "history/history.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "history/format.h"
#include "model/status_macros.h"
#include "support/json.h"

namespace autoscaler::history {
namespace {

using Run = History::Run;

// No sound line has a larger number, and sums of these cannot overflow.
constexpr int64_t kLargestNumber = 1'000'000'000;
// A shorter pause between two segments is not worth a mention.
constexpr absl::Duration kShortestGap = absl::Seconds(1);

struct SegmentText {
  Value header;
  std::vector<absl::string_view> lines;
  absl::Duration length;
};

std::optional<absl::Duration> SpanIn(const Value& value) {
  const int64_t ticks = value.AsInt(-1);
  return ticks >= 0 && ticks <= kLargestNumber ? std::optional(kTick * ticks) : std::nullopt;
}

// Zero where the entry has no sound number.
int64_t NumberAt(const Value& entry, size_t index) {
  const int64_t number = index < entry.AsList().size() ? entry.AsList()[index].AsInt() : 0;
  return number >= 0 && number <= kLargestNumber ? number : 0;
}

absl::Duration LengthOf(const std::vector<absl::string_view>& lines) {
  for (const absl::string_view line : std::views::reverse(lines)) {
    if (const auto at = SpanIn(ParseJson(line).value_or(Value())["t"])) return *at;
  }
  return absl::ZeroDuration();
}

absl::StatusOr<std::vector<SegmentText>> SplitIntoSegments(absl::string_view text) {
  std::vector<SegmentText> all;
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    if (absl::StartsWith(line, kSegmentMark)) {
      all.push_back({ParseJson(line).value_or(Value())});
    } else if (!all.empty()) {
      all.back().lines.push_back(line);
    }
  }
  std::map<int64_t, SegmentText> by_start;
  for (SegmentText& segment : all) {
    if (segment.header["history"].AsInt() > kFormat) {
      return absl::FailedPreconditionError(
          "the history was recorded by a later release; replay it with that one");
    }
    segment.length = LengthOf(segment.lines);
    if (!segment.header["at"].IsInt() || segment.length == absl::ZeroDuration()) continue;
    SegmentText& longest = by_start[segment.header["at"].AsInt()];
    if (segment.length > longest.length) longest = std::move(segment);
  }
  std::vector<SegmentText> segments;
  segments.reserve(by_start.size());
  for (auto& [start, segment] : by_start) segments.push_back(std::move(segment));
  return segments;
}

// Puts segments end to end. What lies before the time zero is cut off.
class Joiner {
 public:
  explicit Joiner(absl::Duration start) { history_.length = start; }

  void Add(const SegmentText& segment) {
    const absl::Time began_at = absl::FromUnixMillis(segment.header["at"].AsInt());
    offset_ = history_.length;
    if (offset_ <= absl::ZeroDuration()) {
      history_.from = began_at - offset_;
    } else if (began_at - history_.to >= kShortestGap) {
      ++history_.gaps;
      history_.gap_time += began_at - history_.to;
    }
    history_.to = began_at + segment.length;
    history_.length += segment.length;
    history_.cluster_name = segment.header["cluster"].AsString();
    history_.minimum_billed_time =
        SpanIn(segment.header["minimum_billed"]).value_or(absl::ZeroDuration());
    history_.floors.push_back({offset_});

    for (const absl::string_view& text : segment.lines) {
      const Value line = ParseJson(text).value_or(Value());
      if (const std::optional<absl::Duration> at = SpanIn(line["t"]); at && *at <= segment.length) {
        ReadWork(line, offset_ + *at);
        ReadRest(line, offset_ + *at);
      } else if (&text != &segment.lines.back()) {
        ++history_.damaged_lines;
      }
    }
    for (const auto& [number, run] : std::exchange(open_, {})) {
      if (run.count > 0) runs_.push_back(run);
    }
    kinds_.clear();
    JoinRuns();
  }

  History Finish() && {
    std::ranges::copy(carried_, std::back_inserter(history_.runs));
    std::erase_if(history_.runs, [](const Run& run) { return run.ended <= absl::ZeroDuration(); });
    for (Run& run : history_.runs) {
      run.submitted = std::max(run.submitted, absl::ZeroDuration());
      run.started = std::max(run.started, absl::ZeroDuration());
    }
    std::ranges::stable_sort(history_.runs, {}, &Run::submitted);
    CutLevels(history_.fleet);
    CutLevels(history_.floors);
    return std::move(history_);
  }

 private:
  template <typename Level>
  static void CutLevels(std::vector<Level>& levels) {
    std::ranges::stable_sort(levels, {}, &Level::at);
    const auto later = std::ranges::upper_bound(levels, absl::ZeroDuration(), {}, &Level::at);
    if (later == levels.begin()) return;
    levels.erase(levels.begin(), later - 1);
    levels.front().at = absl::ZeroDuration();
  }

  void ReadWork(const Value& line, absl::Duration at) {
    for (const auto& [number, value] : line["kinds"].AsMap()) {
      std::optional<WorkKind> kind = KindFromValue(value);
      if (!kind) continue;
      const auto [entry, is_new] = indexes_.try_emplace(*kind, history_.kinds.size());
      if (is_new) history_.kinds.push_back(*std::move(kind));
      kinds_[number] = entry->second;
    }
    for (const Value& entry : line["start"].AsList()) {
      const auto kind = kinds_.find(absl::StrCat(NumberAt(entry, 1)));
      if (kind == kinds_.end()) continue;
      const absl::Duration started = at - kTick * NumberAt(entry, 3);
      open_[NumberAt(entry, 0)] = {.kind = kind->second,
                                   .count = NumberAt(entry, 2),
                                   .submitted = started - kTick * NumberAt(entry, 4),
                                   .started = started};
    }
    for (const Value& entry : line["end"].AsList()) {
      const auto open = open_.find(NumberAt(entry, 0));
      if (open == open_.end()) continue;
      Run run = open->second;
      run.count = std::min(run.count, NumberAt(entry, 1));
      run.ended = std::max(run.started, at - kTick * NumberAt(entry, 2));
      run.turns = std::max<int64_t>(1, NumberAt(entry, 3));
      open->second.count -= run.count;
      if (open->second.count == 0) open_.erase(open);
      if (run.count > 0) runs_.push_back(run);
    }
  }

  void ReadRest(const Value& line, absl::Duration at) {
    for (const Value& entry : line["fleet"].AsList()) {
      const double price = entry.AsList().size() > 2 ? entry.AsList()[2].AsDouble() : 0;
      history_.fleet.push_back({std::max(offset_, at - kTick * NumberAt(entry, 0)),
                                NumberAt(entry, 1), std::clamp<double>(price, 0, kLargestNumber),
                                NumberAt(entry, 3)});
    }
    if (line.Has("floor")) history_.floors.push_back({at});
    for (const Value& entry : line["floor"].AsList()) {
      if (NumberAt(entry, 1) == 0) continue;
      std::vector<Request>& requests = history_.floors.back().requests;
      requests.push_back({ShapeFromValue(entry.AsList().front()), NumberAt(entry, 1),
                          static_cast<int>(requests.size())});
    }
    for (const auto& [name, seen] : line["types"].AsMap()) {
      history_.node_types[name].spec_hash = seen["spec"].AsString();
      history_.node_types[name].resources = ResourcesFromValue(seen["resources"]);
    }
    for (const auto& [name, ticks] : line["boots"].AsMap()) {
      if (const auto time = SpanIn(ticks)) history_.node_types[name].boot_times.push_back(*time);
    }
    if (at <= absl::ZeroDuration()) return;
    history_.unseen += std::clamp<int64_t>(line["unseen"].AsInt(), -kLargestNumber, kLargestNumber);
    history_.coarse += SpanIn(line["coarse"]).value_or(absl::ZeroDuration());
  }

  // What ran at the end of the last segment goes on as what ran at the start of this one, the
  // oldest of a kind as the oldest. The rest of it ends between the two.
  void JoinRuns() {
    std::ranges::stable_sort(carried_, {}, &Run::started);
    std::map<size_t, std::deque<Run>> earlier;
    for (const Run& run : std::exchange(carried_, {})) earlier[run.kind].push_back(run);
    const auto keep = [&](const Run& run) {
      (run.ended == absl::InfiniteDuration() ? carried_ : history_.runs).push_back(run);
    };
    std::ranges::stable_sort(runs_, {},
                             [](const Run& run) { return std::pair(run.started, -run.ended); });
    for (Run& run : std::exchange(runs_, {})) {
      std::deque<Run>& same = earlier[run.kind];
      while (run.started <= offset_ && run.count > 0 && !same.empty()) {
        Run joined = same.front();
        joined.count = std::min(run.count, joined.count);
        joined.ended = std::max(run.ended, offset_);
        keep(joined);
        run.count -= joined.count;
        same.front().count -= joined.count;
        if (same.front().count == 0) same.pop_front();
      }
      if (run.started <= offset_) run.submitted = run.started = offset_;
      if (run.count > 0 && run.ended >= run.started) keep(run);
    }
    for (auto& [kind, runs] : earlier) {
      for (Run& run : runs) {
        run.ended = offset_;
        keep(run);
      }
    }
  }

  History history_;
  std::map<WorkKind, size_t> indexes_;
  // The runs that had not ended when the last segment did.
  std::vector<Run> carried_;

  // Of the segment at hand: where it begins, its kinds and open runs by number, and its other runs.
  absl::Duration offset_;
  absl::flat_hash_map<std::string, size_t> kinds_;
  std::map<int64_t, Run> open_;
  std::vector<Run> runs_;
};

}  // namespace

bool LooksLikeHistory(absl::string_view text) { return absl::StartsWith(text, kSegmentMark); }

absl::StatusOr<History> ReadHistory(absl::string_view text, absl::Duration most) {
  ASSIGN_OR_RETURN(const std::vector<SegmentText> segments, SplitIntoSegments(text));
  if (segments.empty()) {
    return absl::NotFoundError("the history is still empty; let the daemon see some work first");
  }
  size_t first = segments.size();
  absl::Duration length;
  while (first > 0 && length < most) length += segments[--first].length;
  Joiner joiner(std::min(most - length, absl::ZeroDuration()));
  for (size_t index = first; index < segments.size(); ++index) joiner.Add(segments[index]);
  return std::move(joiner).Finish();
}

}  // namespace autoscaler::history

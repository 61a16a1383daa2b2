#include "history/recorder.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "model/resource_kinds.h"
#include "reconciler/passes.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/millionths.h"

namespace autoscaler::history {
namespace {

constexpr absl::Duration kLinePause = absl::Seconds(2);
// A line is written this often at rest, to show how far the history reaches.
constexpr absl::Duration kHeartbeat = absl::Minutes(1);
// If Ray is out of sight for longer, the history has a gap.
constexpr absl::Duration kLongestBlindness = absl::Minutes(1);

// A look costs time for each node and each kind of demand.
absl::Duration PauseBetweenLooks(const reconciler::State& state) {
  const Demand& demand = state.snapshot.demand;
  const size_t entries = state.nodes.size() + demand.requests.size() + demand.groups.size();
  return std::clamp(absl::Milliseconds(1) * entries, kTick, absl::Seconds(10));
}

Value TypeAsSeen(const reconciler::Node& node, const RayNode& raylet) {
  Resources resources;
  for (const auto& [name, amount] : raylet.total) {
    if (IsTypeResource(name.text())) resources.Set(name, amount);
  }
  return Value::Map{{"spec", node.record.launched_as.spec_hash}, {"resources", ToValue(resources)}};
}

}  // namespace

std::string Recorder::Observe(const reconciler::State& state, absl::Time now) {
  if (!state.listing_view.asked_at || !reconciler::HasFreshSnapshot(state, now)) return "";
  std::string text;
  if (now - seen_at_ > kLongestBlindness) {
    text = Finish();
    tracker_ = {};
    watching_since_ = seen_at_ = now;
  }
  const absl::Duration passed = now - std::exchange(seen_at_, now);
  allowance_ =
      std::min<double>(kBurstBytes, allowance_ + kBytesPerSecond * absl::ToDoubleSeconds(passed));
  const bool begins = !segment_;
  if (begins) text += BeginSegment(state, now);
  if (allowance_ < 0) segment_->coarse += passed;

  const bool looks = begins || (allowance_ >= 0 && now - looked_at_ >= PauseBetweenLooks(state));
  if (!looks && now - segment_->written_at < kHeartbeat) return text;
  NoteFleet(state, now);
  if (looks) {
    looked_at_ = now;
    tracker_.Observe(state, now);
    NoteFloor(state.snapshot.demand.floor);
  }
  // With little allowance left, each look is paid for before the next, which spaces them evenly.
  const bool is_short = allowance_ < kBytesPerSecond * absl::ToDoubleSeconds(kHeartbeat);
  if (begins || is_short || now - tried_line_at_ >= kLinePause) {
    tried_line_at_ = now;
    text += WriteLine(/*is_last=*/false);
  }
  if (segment_->bytes >= segment_->first_bytes + kSegmentBytes) {
    text += Finish();
    text += BeginSegment(state, now);
  }
  return text;
}

std::string Recorder::Finish() {
  if (!segment_) return "";
  std::string text = WriteLine(/*is_last=*/true);
  segment_.reset();
  return text;
}

void Recorder::StartOver() {
  if (segment_) allowance_ += static_cast<double>(segment_->bytes);
  segment_.reset();
  tracker_.TakeEnded();
}

std::string Recorder::BeginSegment(const reconciler::State& state, absl::Time now) {
  segment_ = {.began_at = now};
  tracker_.ForEachRunning([](Piece& piece) { piece.run = 0; });
  tracker_.ForgetUnusedKinds();
  const reconciler::Settings& settings = state.settings;
  return ToJson(Value::Map{{"history", kFormat},
                           {"at", absl::ToUnixMillis(ToWall(now))},
                           {"cluster", settings.cluster_name},
                           {"minimum_billed", settings.provider.minimum_billed_time / kTick}}) +
         "\n";
}

void Recorder::NoteFleet(const reconciler::State& state, absl::Time now) {
  Segment& segment = *segment_;
  FleetLevel level;
  for (const auto& [id, node] : state.nodes) {
    if (node.released) continue;
    const InstanceRecord& record = node.record;
    level.workers += node.is_head ? 0 : 1;
    level.price_per_hour += record.launched_as.price_per_hour.value_or(0);
    level.unpriced += record.launched_as.price_per_hour ? 0 : 1;
    if (node.joined_at > fleet_noted_at_ && record.created_at > watching_since_ && !node.is_head) {
      segment.news.Edit("boots").Set(record.node_type,
                                     (node.joined_at - record.created_at) / kTick);
    }
    if (node.live.size() == 1 && segment.types.insert(record.node_type).second) {
      segment.news.Edit("types").Set(record.node_type,
                                     TypeAsSeen(node, state.snapshot.nodes[node.live.front()]));
    }
  }
  level.price_per_hour = ToMillionths(level.price_per_hour);
  if (std::exchange(segment.fleet, level) != level) {
    segment.fleet_changes.emplace_back(segment.bytes == 0 ? segment.began_at : now, level);
  }
  fleet_noted_at_ = now;
}

void Recorder::NoteFloor(const std::vector<Request>& floor) {
  Value value = Value::List();
  for (const Request& request : floor) {
    value.Append(Value::List{ShapeToValue(ReplayableShape(request.shape)), request.count});
  }
  if (std::exchange(segment_->floor, value) != value) segment_->news.Set("floor", value);
}

int64_t Recorder::TicksAt(absl::Time time) const { return (time - segment_->began_at) / kTick; }

void Recorder::AddStarts(std::vector<EndedPiece>& ended, bool is_last, Value& line) {
  Segment& segment = *segment_;
  struct Run {
    int64_t number = 0;
    int64_t count = 0;
  };
  // By kind, start and submission.
  std::map<std::tuple<int64_t, int64_t, int64_t>, Run> runs;
  Value::Map new_kinds;
  const auto add = [&](Piece& piece) {
    if (piece.run != 0) return;
    const auto [kind, is_new] = segment.kinds.try_emplace(piece.kind, segment.kinds.size());
    if (is_new) new_kinds.emplace_back(absl::StrCat(kind->second), KindToValue(*piece.kind));
    Run& run = runs[{kind->second, TicksAt(piece.started), TicksAt(piece.submitted)}];
    if (run.number == 0) run.number = ++segment.runs;
    run.count += piece.count;
    piece.run = run.number;
  };
  std::ranges::for_each(ended, add);
  tracker_.ForEachRunning([&](Piece& piece) {
    if (is_last || piece.settles_at <= seen_at_) add(piece);
  });
  if (!new_kinds.empty()) line.Set("kinds", std::move(new_kinds));
  for (const auto& [key, run] : runs) {
    const auto& [kind, started, submitted] = key;
    line.Edit("start").Append(
        Value::List{run.number, kind, run.count, TicksAt(seen_at_) - started, started - submitted});
  }
}

void Recorder::AddEnds(const std::vector<EndedPiece>& ended, Value& line) const {
  std::map<std::tuple<int64_t, int64_t, int64_t>, int64_t> counts;
  for (const EndedPiece& piece : ended) {
    counts[{piece.run, TicksAt(seen_at_) - TicksAt(piece.ended), piece.turns}] += piece.count;
  }
  for (const auto& [key, count] : counts) {
    const auto& [run, ago, turns] = key;
    Value entry = Value::List{run, count, ago};
    if (turns > 1) entry.Append(turns);
    line.Edit("end").Append(std::move(entry));
  }
}

std::string Recorder::WriteLine(bool is_last) {
  Segment& segment = *segment_;
  const int64_t ticks = TicksAt(seen_at_);
  Value line = Value::Map{{"t", ticks}};
  const Value news = std::exchange(segment.news, Value::Map());
  for (const auto& [key, value] : news.AsMap()) line.Set(key, value);
  std::vector<EndedPiece> ended = tracker_.TakeEnded();
  AddStarts(ended, is_last, line);
  AddEnds(ended, line);
  for (const auto& [at, level] : std::exchange(segment.fleet_changes, {})) {
    line.Edit("fleet").Append(
        Value::List{ticks - TicksAt(at), level.workers, level.price_per_hour, level.unpriced});
  }
  if (const int64_t unseen = tracker_.TakeUnseen(); unseen != 0) line.Set("unseen", unseen);
  // A segment has no length until its second line.
  const absl::Duration pause = segment.written_at == segment.began_at ? kLinePause : kHeartbeat;
  if (line.AsMap().size() == 1 && !is_last && seen_at_ - segment.written_at < pause) return "";
  if (segment.coarse >= kTick) line.Set("coarse", std::exchange(segment.coarse, {}) / kTick);

  std::string text = ToJson(line) + "\n";
  if (segment.bytes == 0) segment.first_bytes = text.size();
  segment.bytes += text.size();
  segment.written_at = seen_at_;
  allowance_ -= static_cast<double>(text.size());
  return text;
}

}  // namespace autoscaler::history

#include "history/node_work.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "model/resource_kinds.h"

namespace autoscaler::history {
namespace {

using Type = WorkKind::Type;

// A survey follows a change within ten seconds, if raylets can be reached at all.
constexpr absl::Duration kWaitForSurvey = absl::Seconds(30);
// Whether an actor may be restarted shows only once it has started.
constexpr absl::Duration kWaitForActor = absl::Minutes(10);

const Resources& SizeOf(const Piece& piece) { return piece.kind->shapes.front().resources; }

// How many of `each` fit in `room`. Without limit if `each` is empty.
int64_t HowManyFit(const Resources& each, const Resources& room) {
  int64_t count = std::numeric_limits<int64_t>::max();
  for (const auto& [name, amount] : each) {
    count = std::min(count, std::max<int64_t>(room.Get(name).ticks(), 0) / amount.ticks());
  }
  return count;
}

// N if `sum` is exactly N times `each`, and otherwise 0.
int64_t ExactMultiple(const Resources& each, const Resources& sum) {
  if (each.size() != sum.size() || each.empty()) return 0;
  const int64_t count = HowManyFit(each, sum);
  const auto is_used_up = [&](const Resources::Entry& entry) {
    return entry.second * count == sum.Get(entry.first);
  };
  return std::ranges::all_of(each, is_used_up) ? count : 0;
}

// The entries of `a` less `b` that are above zero.
Resources Excess(const Resources& a, const Resources& b) {
  Resources excess;
  for (const auto& [name, amount] : a) {
    if (amount > b.Get(name)) excess.Set(name, amount - b.Get(name));
  }
  return excess;
}

// Equal units of about one accelerator, or else of about one CPU, as most tasks are.
std::pair<Resources, int64_t> SplitEvenly(const Resources& sum) {
  Amount units = sum.Get("CPU");
  for (const auto& [name, amount] : sum) {
    if (IsAccelerator(name.text())) units = amount;
  }
  const int64_t count = std::max<int64_t>(1, units.ticks() / Amount::kTicksPerUnit);
  Resources each;
  for (const auto& [name, amount] : sum) {
    const Amount share = Amount::FromTicks(amount.ticks() / count);
    // As in Ray, more than one device is a whole number of them.
    const bool is_capped = IsAccelerator(name.text()) && !share.IsWhole();
    if (!share.IsZero()) each.Set(name, is_capped ? std::min(share, Amount::Units(1)) : share);
  }
  return {each, count};
}

// One Update.
class NodeUpdate {
 public:
  NodeUpdate(const NodeView& view, Queues& queues, WorkLog& log, std::vector<Piece>& pieces)
      : view_(view), queues_(queues), log_(log), pieces_(pieces) {}

  void ApplySurvey(absl::Time last_surveyed_at) {
    std::vector<Piece> before = std::exchange(pieces_, {});
    std::vector<Surveyed> surveyed = ReadSurvey(before);
    absl::flat_hash_map<uint64_t, Surveyed*> by_id;
    for (Surveyed& one : surveyed) by_id[one.id] = &one;
    for (Piece& piece : before) {
      const auto same = by_id.find(piece.id);
      if (same == by_id.end() || SizeOf(piece) != same->second->shape.resources) continue;
      piece.turns_before = std::numeric_limits<double>::infinity();
      Adopt(piece, *same->second);
    }
    // A fall in the sums may have been put down to the wrong one of several equal pieces.
    for (Surveyed& one : surveyed) {
      for (Piece& piece : before) {
        if (one.count == 0) break;
        const bool may_be_same = piece.id == 0 || one.started_at <= last_surveyed_at;
        if (piece.count > 0 && may_be_same && SizeOf(piece) == one.shape.resources) {
          Adopt(piece, one);
        }
      }
    }

    // Work that is new to us shows that the guesses were wrong, and takes their time of start.
    const bool has_new = std::ranges::any_of(surveyed, [](const Surveyed& one) {
      return one.count > 0 && !one.shape.resources.empty();
    });
    absl::Time started = view_.now;
    for (Piece& piece : before) {
      if (piece.count == 0) continue;
      if (piece.id != 0) {
        End(piece, piece.count);
      } else if (has_new && piece.run == 0) {
        started = std::min(started, piece.started);
        queues_.Withdraw(SizeOf(piece), {piece.submitted, piece.count}, piece.started);
      } else {
        pieces_.push_back(piece);
      }
    }
    for (const Surveyed& one : surveyed) {
      if (one.count > 0) Start(KindOf(one), one.count, one.id, started, one.patience);
    }
    std::ranges::stable_sort(pieces_, {}, &Piece::started);
  }

  void MatchSums() {
    EndExactly(Excess(Sum(), view_.held));
    // Guesses go first, then tasks, then actors; of each the youngest.
    for (const int doubt : {2, 1, 0}) EndExcess(doubt);
    if (!view_.is_cordoned) StartGuesses(Excess(view_.held, Sum()));
    KeepBusy();
    std::erase_if(pieces_, [](const Piece& piece) { return piece.count == 0; });
  }

 private:
  struct Surveyed {
    uint64_t id;
    Type type;
    Shape shape;
    // How many are yet to be matched with pieces.
    int64_t count;
    absl::Time started_at;
    absl::Duration patience;
  };

  static int DoubtOf(const Piece& piece) {
    if (piece.id == 0) return 2;
    return piece.kind->type == Type::kTask ? 1 : 0;
  }

  // To cut long work in two by mistake would let a replay move it for free, so it ends only on an
  // exact change of the sums or a survey's word.
  bool AwaitsSurvey(const Piece& piece) const {
    return piece.id != 0 && view_.is_surveyed && view_.now - piece.started > kWaitForSurvey &&
           std::ranges::any_of(view_.held,
                               [](const auto& entry) { return !entry.second.IsZero(); });
  }

  // Leaves out new work that has ended since, going by the sums.
  std::vector<Surveyed> ReadSurvey(const std::vector<Piece>& known) {
    absl::flat_hash_set<uint64_t> known_ids;
    for (const Piece& piece : known) known_ids.insert(piece.id);
    std::vector<Surveyed> surveyed;
    Resources room = view_.held;
    for (const OccupantKind kind : {OccupantKind::kActor, OccupantKind::kTask}) {
      for (const Occupant& one : *view_.survey) {
        if (one.kind != kind) continue;
        Shape shape = ReplayableShape(one.shape);
        const uint64_t id = absl::HashOf(one.id) | 1;
        const int64_t count = known_ids.contains(id)
                                  ? one.count
                                  : std::min(one.count, HowManyFit(shape.resources, room));
        const bool is_task = kind == OccupantKind::kTask;
        if (count <= 0 || (shape.resources.empty() && (is_task || !view_.is_kept_busy))) continue;
        AddTo(room, shape.resources, -count);
        queues_.Confirm(shape.resources);
        const Type of_actor = one.pin == Pin::kNone ? Type::kRestartableActor : Type::kActor;
        surveyed.push_back({id, is_task ? Type::kTask : of_actor, std::move(shape), count,
                            one.started_at,
                            one.pin == Pin::kStarting ? kWaitForActor : absl::ZeroDuration()});
      }
    }
    return surveyed;
  }

  const WorkKind* TaskKind(const Resources& each) {
    return log_.Intern({Type::kTask, {{each, queues_.SelectorsOf(each, view_.labels)}}});
  }

  const WorkKind* KindOf(const Surveyed& one) {
    return one.type == Type::kTask ? TaskKind(one.shape.resources)
                                   : log_.Intern({one.type, {one.shape}});
  }

  // Moves as much of the piece as the occupant accounts for into `pieces_`.
  void Adopt(Piece& piece, Surveyed& one) {
    const int64_t count = std::min(piece.count, one.count);
    // The file already says that it is a task.
    if (count == 0 ||
        (piece.run != 0 && piece.kind->type == Type::kTask && one.type != Type::kTask))
      return;
    Piece& adopted = pieces_.emplace_back(piece);
    adopted.count = count;
    adopted.id = one.id;
    adopted.settles_at = piece.started + one.patience;
    if (piece.run == 0) adopted.kind = KindOf(one);
    piece.count -= count;
    one.count -= count;
  }

  void Start(const WorkKind* kind, int64_t count, uint64_t id, absl::Time at,
             absl::Duration patience) {
    const Resources& each = kind->shapes.front().resources;
    for (const Queues::Batch& batch : queues_.Start(each, count, at, view_.now)) {
      pieces_.push_back({.kind = kind,
                         .count = batch.count,
                         .submitted = std::min(batch.submitted, at),
                         .started = at,
                         .settles_at = at + patience,
                         .id = id,
                         .turns_before = queues_.Turns(each)});
    }
  }

  void End(Piece& piece, int64_t count) {
    const double turns = std::max(0.0, queues_.Turns(SizeOf(piece)) - piece.turns_before);
    EndedPiece ended{piece, view_.now, 1 + std::llround(turns)};
    ended.count = count;
    piece.count -= count;
    queues_.End(SizeOf(piece), count);
    // A node is often busy for a moment with nothing to show for it.
    const bool is_blip = piece.id == 0 && piece.run == 0 && SizeOf(piece).empty();
    if (!is_blip) log_.ended.push_back(ended);
  }

  Resources Sum() const {
    Resources sum;
    for (const Piece& piece : pieces_) AddTo(sum, SizeOf(piece), piece.count);
    return sum;
  }

  // Ends pieces of one size, if that accounts for all of `gone`.
  void EndExactly(const Resources& gone) {
    if (gone.empty()) return;
    std::map<Resources, int64_t> count_by_size;
    for (const Piece& piece : pieces_) count_by_size[SizeOf(piece)] += piece.count;
    for (const auto& [each, running] : std::views::reverse(count_by_size)) {
      int64_t count = ExactMultiple(each, gone);
      if (count == 0 || count > running) continue;
      for (const int doubt : {2, 1, 0}) {
        for (Piece& piece : std::views::reverse(pieces_)) {
          const int64_t part = std::min(count, piece.count);
          if (part == 0 || DoubtOf(piece) != doubt || SizeOf(piece) != each) continue;
          End(piece, part);
          count -= part;
        }
      }
      return;
    }
  }

  void EndExcess(int doubt) {
    Resources excess = Excess(Sum(), view_.held);
    for (Piece& piece : std::views::reverse(pieces_)) {
      if (excess.empty()) return;
      if (DoubtOf(piece) != doubt || AwaitsSurvey(piece)) continue;
      int64_t count = 0;
      for (const auto& [name, amount] : SizeOf(piece)) {
        const int64_t over = std::max<int64_t>(excess.Get(name).ticks(), 0);
        count = std::max(count, (over + amount.ticks() - 1) / amount.ticks());
      }
      count = std::min(count, piece.count);
      if (count == 0) continue;
      AddTo(excess, SizeOf(piece), -count);
      End(piece, count);
    }
  }

  // The work that the queues expect to start, as far as `rest` holds it. Takes that out of `rest`.
  std::vector<std::pair<const Resources*, int64_t>> TakeFromQueues(Resources& rest) const {
    std::vector<std::pair<const Resources*, int64_t>> queued;
    for (const Resources* each : queues_.likely()) {
      const int64_t count = std::min(queues_.Expected(*each), HowManyFit(*each, rest));
      if (count == 0) continue;
      queued.emplace_back(each, count);
      AddTo(rest, *each, -count);
    }
    rest = Excess(rest, {});
    return queued;
  }

  void StartGuesses(Resources rest) {
    const auto guess = [&](const Resources& each, int64_t count) {
      Start(TaskKind(each), count, /*id=*/0, view_.now, kWaitForSurvey);
    };
    if (rest.empty()) return;
    Resources unexplained = rest;
    const auto queued = TakeFromQueues(unexplained);
    for (const Resources* each : queues_.likely()) {
      if (unexplained.empty()) break;
      if (const int64_t count = ExactMultiple(*each, rest); count > 0) return guess(*each, count);
    }
    for (const auto& [each, count] : queued) guess(*each, count);
    rest = std::move(unexplained);
    for (const Resources* each : queues_.likely()) {
      const int64_t count = HowManyFit(*each, rest);
      if (count == 0) continue;
      guess(*each, count);
      AddTo(rest, *each, -count);
    }
    // What is left of an even split is no work.
    constexpr Amount kCrumb = Amount::FromTicks(100);
    if (std::ranges::all_of(rest, [&](const auto& entry) { return entry.second < kCrumb; })) return;
    const auto [each, count] = SplitEvenly(Excess(rest, {}));
    guess(each, count);
  }

  // What keeps a node busy without holding anything, such as objects or a driver, counts as an
  // actor that needs nothing and cannot be moved.
  void KeepBusy() {
    const auto is_stand_in = [](const Piece& piece) {
      return piece.id == 0 && SizeOf(piece).empty();
    };
    const bool has_work = std::ranges::any_of(
        pieces_, [&](const Piece& piece) { return piece.count > 0 && !is_stand_in(piece); });
    for (Piece& piece : pieces_) {
      if (piece.count == 0 || !SizeOf(piece).empty()) continue;
      if (!view_.is_kept_busy || (has_work && is_stand_in(piece))) End(piece, piece.count);
    }
    if (view_.is_kept_busy && !has_work && std::ranges::none_of(pieces_, &Piece::count)) {
      Start(log_.Intern({Type::kActor, {Shape()}}), 1, /*id=*/0, view_.now, kWaitForSurvey);
    }
  }

  const NodeView& view_;
  Queues& queues_;
  WorkLog& log_;
  // Oldest first.
  std::vector<Piece>& pieces_;
};

}  // namespace

void NodeWork::Update(const NodeView& view, Queues& queues, WorkLog& log) {
  NodeUpdate update(view, queues, log, pieces_);
  if (view.survey != nullptr) update.ApplySurvey(std::exchange(surveyed_at_, view.now));
  update.MatchSums();
}

}  // namespace autoscaler::history

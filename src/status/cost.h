#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "autoscaler/value.h"
#include "support/terminal_text.h"

// What a cluster has cost, for `cost`, `down` and the page. The ledger makes the report.
namespace autoscaler::status {

// What a machine's time went to. kHead is the head while no work holds resources on it, and
// kUnwatched any time when no daemon saw Ray.
enum class Use : uint8_t { kBusy, kIdle, kBoot, kHead, kUnwatched };
inline constexpr std::array kUses = {Use::kBusy, Use::kIdle, Use::kBoot, Use::kHead,
                                     Use::kUnwatched};

absl::string_view Name(Use use);

struct Spend {
  double dollars = 0;
  // Machine-hours, and the part of them that `dollars` leaves out for lack of a price.
  double hours = 0;
  double unpriced_hours = 0;

  void Add(const Spend& more, double times = 1);
  // Unset if no known amount remains.
  std::optional<double> KnownDollars() const;
};

// A day, a node type, an instance type, a market, or the whole cluster.
struct CostLine {
  // Empty for the days, or machines, that the ledger no longer tells apart.
  std::string name;
  std::array<Spend, kUses.size()> by_use;
  // What the cheapest fleet would have cost. Only for a day and the whole cluster.
  std::optional<double> ideal;

  Spend& operator[](Use use) { return by_use[static_cast<size_t>(use)]; }
  const Spend& operator[](Use use) const { return by_use[static_cast<size_t>(use)]; }
  Spend Total() const;
};

struct JobCost {
  // Ray numbers jobs anew in each session. Both are empty for the busy time of no named job.
  std::string session;
  std::string job;
  // One of its actors' classes, Serve deployments or placement groups.
  std::string runs;
  std::optional<absl::Time> first_seen_at;
  Spend spend;
};

struct CostReport {
  absl::Time from;
  absl::Time to;
  // How often the cluster was started, and the spend since the last time.
  int64_t runs = 0;
  Spend last_run;
  CostLine whole;
  // Oldest first. The other lists have the dearest first.
  std::vector<CostLine> by_day;
  std::vector<CostLine> by_type;
  std::vector<CostLine> by_instance_type;
  std::vector<CostLine> by_market;
  std::vector<JobCost> by_job;
  // What may be missing or wrong, a sentence each.
  std::vector<std::string> warnings;
};

// Whether the report has any known dollars to show.
bool IsPriced(const CostReport& report);
// The latest days and the total. In dollars, or in machine-hours if no price is known.
TableRows DayTable(const CostReport& report);
std::string CostText(absl::string_view cluster_name, const CostReport& report);
Value CostValue(absl::string_view cluster_name, const CostReport& report);
// "It cost $3.06 since the last `up`, and $9.10 in all, ...". Empty if nothing had a price.
std::string CostSentence(const CostReport& report);

}  // namespace autoscaler::status

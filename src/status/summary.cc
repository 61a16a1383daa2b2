#include "status/summary.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "autoscaler/resources.h"
#include "model/brief_duration.h"
#include "status/prices.h"
#include "support/clock.h"
#include "support/terminal_text.h"

namespace autoscaler::status {

std::vector<std::string> Problems(const Status& status) {
  std::vector<std::string> problems;
  const std::string age =
      status.age_s ? absl::StrCat(", from ", BriefDuration(absl::Seconds(*status.age_s)), " ago")
                   : "";
  if (!status.daemon.running) {
    problems.push_back(
        absl::StrCat("No daemon is running, so nothing scales; this is its last report", age,
                     ". Start it with `autoscaler up --no-restart` or `autoscaler daemon`."));
  } else if (status.age_s) {
    problems.push_back(
        absl::StrCat("The daemon is silent; this is its last report", age,
                     ". If it is frozen, `autoscaler up --no-restart` replaces it."));
  }
  const auto add = [&](absl::string_view lead, const std::string& cause) {
    if (!cause.empty()) problems.push_back(absl::StrCat(lead, cause));
  };
  add("The last good config stays in force, because the edited one has errors:\n",
      status.config_error);
  if (status.held_edit) {
    const HeldEditStatus& edit = *status.held_edit;
    const size_t busy = edit.busy_nodes.size();
    problems.push_back(
        absl::StrCat("The edited config would end the work on ", busy,
                     busy == 1 ? " busy node: " : " busy nodes: ", edit.reason,
                     ". Draining begins in ", BriefDuration(edit.until - status.updated_at),
                     ". Undo the edit to keep that work, or confirm it with `autoscaler up`."));
  }
  if (status.pause) problems.push_back(PauseSentence(*status.pause, status.updated_at));
  const auto add_hold = [&](absl::string_view lead, const std::string& hold) {
    if (hold != kPausedHold) add(lead, hold);
  };
  add("Messages do not reach the webhook: ", status.notify_error);
  if (status.autostop && status.autostop->has_begun) {
    add("Nothing is launched: ", "autostop is taking the cluster down");
  } else if (status.launch_hold == status.removal_hold) {
    add_hold("Nothing is launched or removed: ", status.launch_hold);
  } else {
    add_hold("Nothing is launched: ", status.launch_hold);
    add_hold("Nothing is removed: ", status.removal_hold);
  }
  add("", status.slow_plan);
  const auto add_backoff = [&](const std::string& name, const BackoffStatus& backoff) {
    add(absl::StrCat(name, " is not launched for another ",
                     BriefDuration(backoff.until - status.updated_at), ": "),
        backoff.reason);
  };
  for (const TypeStatus& type : status.node_types) {
    if (type.backoff) add_backoff(type.name, *type.backoff);
    constexpr size_t kOfferingsNamed = 3;
    const size_t held = type.offering_backoffs.size();
    const size_t named = type.offerings > 0 && held > kOfferingsNamed + 1 ? kOfferingsNamed : held;
    for (const auto& [id, backoff] : type.offering_backoffs | std::views::take(named)) {
      add_backoff(type.offerings > 0 ? absl::StrCat(type.name, " as ", id) : id, backoff);
    }
    if (named < held) {
      problems.push_back(absl::StrCat(held - named, " more offerings of ", type.name,
                                      " are held back; see `autoscaler offerings`."));
    }
    add(type.name + " is not launched yet: ", type.launch_hold);
    add(type.name + " keeps its old nodes, because ", type.roll_out_hold);
  }
  for (const auto& [quota, backoff] : status.quota_backoffs) {
    add_backoff(absl::StrCat("Whatever counts against the quota '", quota, "'"), backoff);
  }
  for (std::string& problem : BudgetProblems(status)) problems.push_back(std::move(problem));
  return problems;
}

TableRows NodeTypeTable(const Status& status) {
  constexpr size_t kManyTypes = 12;
  const std::vector<TypeStatus>& types = status.node_types;
  const bool has_prices = HasPrices(status);
  TableRows rows = {{"Node type", "Running", "Idle", "Pending", "Leaving", "Min-max"}};
  const bool has_spares = std::ranges::any_of(types, &TypeStatus::spare_workers);
  if (has_spares) rows[0].emplace_back("Spare");
  if (has_prices) rows[0].emplace_back("Per hour");
  for (const TypeStatus& type : types) {
    const int64_t running = type.running;
    const int64_t pending = type.Pending();
    const int64_t leaving = type.draining + type.terminating;
    if (types.size() > kManyTypes && running + pending + leaving == 0) continue;
    const int64_t max_workers = type.max_workers;
    rows.push_back({type.name, absl::StrCat(running), absl::StrCat(type.idle),
                    absl::StrCat(pending), absl::StrCat(leaving),
                    max_workers == 0 ? "-" : absl::StrCat(type.min_workers, "-", max_workers)});
    if (has_spares) rows.back().push_back(absl::StrCat(type.spare_workers));
    if (has_prices) rows.back().push_back(PriceOfType(status, type));
  }
  return rows;
}

TableRows OfferingTable(const Status& status) {
  struct Sums {
    int64_t nodes = 0;
    double price = 0;
    bool is_whole = true;
  };
  std::map<std::string, Sums> by_name;
  for (const NodeStatus& node : status.nodes) {
    if (node.instance_type.empty()) continue;
    Sums& sums = by_name[absl::StrCat(node.node_type, ": ", node.offering)];
    ++sums.nodes;
    sums.price += node.price_per_hour.value_or(0);
    sums.is_whole &= node.price_per_hour.has_value();
  }
  std::vector<std::pair<std::string, Sums>> order(by_name.begin(), by_name.end());
  std::ranges::stable_sort(order, std::greater(), [](const auto& one) { return one.second.price; });
  TableRows rows = {{"Offering", "Nodes", "Per hour"}};
  for (const auto& [name, sums] : order) {
    rows.push_back({name, absl::StrCat(sums.nodes), DollarsOrMore(sums.price, sums.is_whole)});
  }
  return rows;
}

TableRows UsageTable(const Status& status) {
  TableRows rows = {{"Resource", "Used", "Total", "Share"}};
  for (const auto& [name, usage] : status.usage) {
    const double used = usage.used;
    const double total = usage.total;
    if (total <= 0) continue;
    rows.push_back({name, FormatAmount(name, used), FormatAmount(name, total),
                    absl::StrFormat("%.0f%%", 100 * used / total)});
  }
  return rows;
}

std::string RequestSentence(const RequestStatus& request, absl::Time now) {
  const auto append = [](std::string* out, const Bundles& bundles) {
    absl::StrAppend(out, bundles.count, " x ", bundles.resources.ToString());
  };
  return absl::StrCat("`autoscaler request` keeps room for ",
                      absl::StrJoin(request.bundles, " + ", append), " ",
                      ExpiryPhrase(request.expires_at, now), ".");
}

std::string PauseSentence(const Pause& pause, absl::Time now) {
  return absl::StrCat(pause.removals_only ? "Removals are paused" : "Scaling is paused",
                      pause.until ? " " + ExpiryPhrase(pause.until, now) : "",
                      pause.removals_only ? ": nodes are launched, but none is removed."
                                          : ": no node is launched or removed.",
                      " `autoscaler resume` ends the pause.");
}

std::string ScheduleLines(const Status& status) {
  std::string text;
  for (const ScheduleStatus& schedule : status.schedules) {
    const std::string left =
        BriefDuration(schedule.changes_at.value_or(status.updated_at) - status.updated_at);
    const std::string when = !schedule.changes_at ? "is always in force"
                             : schedule.in_force  ? "is in force for another " + left
                                                  : "begins in " + left;
    text += Paragraph("", absl::StrCat("The schedule ", schedule.name, " ", when, ": ",
                                       schedule.description, "."));
  }
  return text.empty() ? "" : "\n" + text;
}

std::string ExpiryPhrase(std::optional<absl::Time> end, absl::Time now) {
  if (!end) return "until it is cleared";
  return absl::StrCat(
      "for another ", BriefDuration(*end - now),
      absl::FormatTime(", until %F %H:%M:%S UTC", ToWall(*end), absl::UTCTimeZone()));
}

bool IsMetConstraint(const DemandStatus& entry) {
  return entry.kind == EntryKind::kFloor &&
         std::ranges::all_of(entry.why, [](const DemandReason& reason) {
           return reason.cause == decltype(reason.cause)(Progress::kFits);
         });
}

std::string DemandTitle(const DemandStatus& entry) {
  constexpr size_t kIdLength = 8;
  if (entry.kind == EntryKind::kGroup) {
    return absl::StrCat("placement group ", entry.id.substr(0, kIdLength), ": ", entry.shape);
  }
  const char* asker = entry.source == Source::kOperator     ? "autoscaler request: "
                      : entry.source == Source::kPreemption ? "on a node that is leaving: "
                      : entry.kind == EntryKind::kFloor     ? "request_resources: "
                                                            : "";
  return absl::StrCat(asker, entry.count, " x ", entry.shape);
}

}  // namespace autoscaler::status

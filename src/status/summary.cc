#include "status/summary.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "autoscaler/resources.h"
#include "model/brief_duration.h"
#include "status/prices.h"
#include "support/terminal_text.h"

namespace autoscaler::status {

absl::Time TimeOf(const Value& unix_seconds) {
  return absl::UnixEpoch() + absl::Seconds(unix_seconds.AsDouble());
}

int64_t PendingCount(const Value& type) {
  return type["requested"].AsInt() + type["booting"].AsInt();
}

std::vector<std::string> Problems(const Value& status) {
  std::vector<std::string> problems;
  if (!status["daemon"]["running"].AsBool()) {
    problems.emplace_back(
        "No daemon is running, so nothing scales; this is its last report. Start it with "
        "`autoscaler up --no-restart` or `autoscaler daemon`.");
  }
  const auto add = [&](absl::string_view lead, const Value& cause) {
    if (cause.IsString()) problems.push_back(absl::StrCat(lead, cause.AsString()));
  };
  add("The last good config stays in force, because the edited one has errors:\n",
      status["config_error"]);
  if (const Value& edit = status["held_edit"]; edit.IsMap()) {
    const size_t busy = edit["busy_nodes"].AsList().size();
    problems.push_back(
        absl::StrCat("The edited config would end the work on ", busy,
                     busy == 1 ? " busy node: " : " busy nodes: ", edit["reason"].AsString(),
                     ". Draining begins in ",
                     BriefDuration(TimeOf(edit["until"]) - TimeOf(status["updated_at"])),
                     ". Undo the edit to keep that work, or confirm it with `autoscaler up`."));
  }
  if (status["launch_hold"] == status["removal_hold"]) {
    add("Nothing is launched or removed: ", status["launch_hold"]);
  } else {
    add("Nothing is launched: ", status["launch_hold"]);
    add("Nothing is removed: ", status["removal_hold"]);
  }
  for (const Value& type : status["node_types"].AsList()) {
    const Value& back_off = type["back_off"];
    add(absl::StrCat(type["name"].AsString(), " is not launched for another ",
                     BriefDuration(TimeOf(back_off["until"]) - TimeOf(status["updated_at"])), ": "),
        back_off["reason"]);
  }
  for (std::string& problem : BudgetProblems(status)) problems.push_back(std::move(problem));
  return problems;
}

TableRows NodeTypeTable(const Value& status) {
  constexpr size_t kManyTypes = 12;
  const Value::List& types = status["node_types"].AsList();
  const bool has_prices = HasPrices(status);
  TableRows rows = {{"Node type", "Running", "Idle", "Pending", "Leaving", "Min-max"}};
  if (has_prices) rows[0].emplace_back("Per hour");
  for (const Value& type : types) {
    const int64_t running = type["running"].AsInt();
    const int64_t pending = PendingCount(type);
    const int64_t leaving = type["draining"].AsInt() + type["terminating"].AsInt();
    if (types.size() > kManyTypes && running + pending + leaving == 0) continue;
    const int64_t max_workers = type["max_workers"].AsInt();
    rows.push_back(
        {type["name"].AsString(), absl::StrCat(running), absl::StrCat(type["idle"].AsInt()),
         absl::StrCat(pending), absl::StrCat(leaving),
         max_workers == 0 ? "-" : absl::StrCat(type["min_workers"].AsInt(), "-", max_workers)});
    if (has_prices) rows.back().push_back(PriceOfType(status, type));
  }
  return rows;
}

TableRows UsageTable(const Value& status) {
  TableRows rows = {{"Resource", "Used", "Total", "Share"}};
  for (const auto& [name, usage] : status["usage"].AsMap()) {
    const double used = usage["used"].AsDouble();
    const double total = usage["total"].AsDouble();
    if (total <= 0) continue;
    rows.push_back({name, FormatAmount(name, used), FormatAmount(name, total),
                    absl::StrFormat("%.0f%%", 100 * used / total)});
  }
  return rows;
}

std::string RequestSentence(const Value& request, absl::Time now) {
  if (request.IsNull()) return "";
  std::vector<std::string> bundles;
  for (const Value& entry : request["bundles"].AsList()) {
    Resources resources;
    for (const auto& [name, units] : entry["resources"].AsMap()) {
      resources.Set(name, Amount::FromDouble(units.AsDouble()).value_or(Amount()));
    }
    bundles.push_back(absl::StrCat(entry["count"].AsInt(), " x ", resources.ToString()));
  }
  return absl::StrCat("`autoscaler request` keeps room for ", absl::StrJoin(bundles, " + "), " ",
                      ExpiryPhrase(request, now), ".");
}

std::string ExpiryPhrase(const Value& request, absl::Time now) {
  if (request["expires_at"].IsNull()) return "until it is cleared";
  const absl::Time end = TimeOf(request["expires_at"]);
  return absl::StrCat("for another ", BriefDuration(std::max(end - now, absl::ZeroDuration())),
                      absl::FormatTime(", until %F %H:%M:%S UTC", end, absl::UTCTimeZone()));
}

bool IsMetFloor(const Value& entry) {
  return entry["kind"] == "floor" &&
         std::ranges::all_of(entry["why"].AsList(),
                             [](const Value& reason) { return reason["cause"] == "fits"; });
}

std::string DemandTitle(const Value& entry) {
  constexpr size_t kIdLength = 8;
  const std::string kind = entry["kind"].AsString();
  if (kind == "group") {
    return absl::StrCat("placement group ", entry["id"].AsString().substr(0, kIdLength), ": ",
                        entry["shape"].AsString());
  }
  const char* asker =
      entry["source"] == "operator" ? "autoscaler request: " : "request_resources: ";
  const char* lead = entry["source"] == "preemption" ? "on a node that is being preempted: " : "";
  return absl::StrCat(kind == "floor" ? asker : lead, entry["count"].AsInt(), " x ",
                      entry["shape"].AsString());
}

}  // namespace autoscaler::status

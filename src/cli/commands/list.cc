#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "cli/commands/commands.h"
#include "daemon/autostop/record.h"
#include "launcher/sighting.h"
#include "model/brief_duration.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/terminal_text.h"

namespace autoscaler::cli {
namespace {

using launcher::KnownCluster;
using launcher::Sighting;

// The user did not take such a cluster down, and may be looking for it.
bool HasLatelyStoppedItself(const KnownCluster& known) {
  return SteadyNow() - *known.ended_at < absl::Hours(7 * 24) &&
         daemon::LoadAutostopRecord(known.Paths()).IsDone();
}

bool HasMachines(const Sighting& seen) {
  return seen.state != "down" && seen.state != "autostopped";
}

Value SecondsSince(std::optional<absl::Time> time) {
  return time ? Value(std::max<int64_t>(absl::ToInt64Seconds(SteadyNow() - *time), 0)) : Value();
}

Value ListEntry(const KnownCluster& known, const Sighting& seen) {
  std::error_code ignored;
  return Value::Map{{"name", known.handle},
                    {"cluster_name", known.cluster_name},
                    {"provider", known.provider},
                    {"state", seen.state},
                    {"workers", seen.workers},
                    {"cpus", seen.cpus},
                    {"gpus", seen.gpus},
                    {"price_per_hour", seen.price_per_hour},
                    {"unpriced_nodes", seen.unpriced_nodes},
                    {"age_s", HasMachines(seen) ? SecondsSince(known.started_at) : Value()},
                    {"facts_age_s", SecondsSince(seen.seen_at)},
                    {"error", seen.error.empty() ? Value() : Value(seen.error)},
                    {"file", known.path},
                    {"file_exists", std::filesystem::exists(known.path, ignored)}};
}

std::vector<std::string> ListRow(const KnownCluster& known, const Sighting& seen) {
  std::vector<std::string> row = {Escaped(known.handle), Escaped(known.provider),
                                  absl::StrReplaceAll(seen.state, {{"_", " "}})};
  if (HasMachines(seen)) {
    const auto figure = [](auto number) { return number ? absl::StrCat(*number) : "?"; };
    row.insert(row.end(),
               {figure(seen.workers), figure(seen.cpus), figure(seen.gpus),
                DollarsOrMore(seen.price_per_hour.value_or(0),
                              seen.price_per_hour && seen.unpriced_nodes == 0),
                known.started_at ? BriefDuration(SteadyNow() - *known.started_at) : "?"});
  }
  row.resize(8, "-");
  return row;
}

// Empty if the row needs none.
std::string ListNote(const KnownCluster& known, const Sighting& seen) {
  const std::string ago = seen.seen_at ? BriefDuration(SteadyNow() - *seen.seen_at) + " ago" : "";
  if (seen.state == "autostopped") return absl::StrCat("took itself down ", ago, ".");
  if (seen.state == "down" && !known.ended_at) {
    return absl::StrCat("has no machines. `autoscaler down ", known.handle,
                        "` takes it off this list.");
  }
  if (seen.error.empty()) return "";
  return absl::StrCat(ago.empty() ? "" : absl::StrCat("the figures are from ", ago, ": "),
                      seen.error);
}

class ListCommand final : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return {{"-a,--all", &all_, "Also show the clusters that were taken down"},
            {"--wait", &wait_, "Seconds to wait for the clusters' answers (default: 4)"},
            {"--json", &json_, "Print JSON"}};
  }

  absl::StatusOr<int> Run() override {
    if (!(wait_ >= 0)) return absl::InvalidArgumentError("--wait must be 0 or more");
    std::vector<KnownCluster> clusters = launcher::KnownClusters();
    std::erase_if(clusters, [&](const KnownCluster& known) {
      return known.ended_at && !all_ && !HasLatelyStoppedItself(known);
    });
    const std::vector<Sighting> seen = launcher::LookAtClusters(clusters, absl::Seconds(wait_));
    Value::List entries;
    TableRows rows = {{"Name", "Provider", "State", "Workers", "CPUs", "GPUs", "Per hour", "Age"}};
    std::string notes;
    for (size_t i = 0; i < clusters.size(); ++i) {
      entries.push_back(ListEntry(clusters[i], seen[i]));
      rows.push_back(ListRow(clusters[i], seen[i]));
      const std::string note = ListNote(clusters[i], seen[i]);
      if (!note.empty()) notes += Paragraph("", absl::StrCat(clusters[i].handle, ": ", note));
    }
    if (json_) {
      std::cout << ToPrettyJson(Value::Map{{"clusters", entries}}) << '\n';
    } else if (clusters.empty()) {
      std::cout << "No cluster that was started from this machine is up.\n";
    } else {
      std::cout << ListTable(rows) << notes;
    }
    return 0;
  }

 private:
  bool all_ = false;
  double wait_ = 4;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeList() { return std::make_unique<ListCommand>(); }

}  // namespace autoscaler::cli

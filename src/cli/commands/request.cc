#include <algorithm>
#include <iostream>
#include <map>

#include "absl/strings/str_cat.h"
#include "cli/commands/commands.h"
#include "cli/missing_units.h"
#include "cli/shared_arguments.h"
#include "cli/typed_duration.h"
#include "gcs/address.h"
#include "gcs/client.h"
#include "launcher/cluster.h"
#include "launcher/console.h"
#include "launcher/daemon_status.h"
#include "launcher/last_good_config.h"
#include "launcher/login.h"
#include "launcher/site.h"
#include "model/status_macros.h"
#include "status/summary.h"
#include "store/request_file.h"
#include "support/clock.h"
#include "support/cluster_paths.h"
#include "support/json.h"
#include "support/process_lock.h"
#include "support/terminal_text.h"

namespace autoscaler::cli {
namespace {

constexpr int64_t kMostBundles = 100'000'000;

absl::Time RequestDeadline() { return SteadyNow() + absl::Seconds(20); }

absl::StatusOr<Shape> ParseBundle(const Value& bundle) {
  if (bundle.AsMap().empty()) {
    return absl::InvalidArgumentError(
        R"(--bundles takes JSON such as '[{"GPU": 1}, {"CPU": 4, "memory": "8Gi"}]')");
  }
  absl::StatusOr<Shape> shape = store::BundleFromValue(bundle);
  RETURN_IF_ERROR(WithContext(shape.status(), "--bundles"));
  return shape;
}

std::vector<Request> AsRequests(const std::map<Shape, int64_t>& counts) {
  std::vector<Request> requests;
  requests.reserve(counts.size());
  for (const auto& [shape, count] : counts) requests.push_back({.shape = shape, .count = count});
  return requests;
}

// Returns the GCS's `request_resources` bundles, after setting them to `replacement` if given.
absl::StatusOr<std::vector<Request>> ExchangeWithGcs(
    const std::string& address, const std::optional<std::vector<Request>>& replacement) {
  ASSIGN_OR_RETURN(const auto client, gcs::Client::Create(address));
  if (replacement) RETURN_IF_ERROR(client->RequestResources(*replacement, RequestDeadline()));
  ASSIGN_OR_RETURN(const Snapshot snapshot, client->GetSnapshot(RequestDeadline()));
  std::map<Shape, int64_t> counts;
  for (const Request& request : snapshot.demand.floor) counts[request.shape] += request.count;
  return AsRequests(counts);
}

std::string BundleLines(const std::vector<Request>& bundles) {
  std::string text;
  for (const Request& entry : bundles) {
    absl::StrAppend(&text, "  ", entry.count, " x ", Escaped(entry.shape.ToString()), "\n");
  }
  return text;
}

// Only the daemon knows the sizes, prices and other demand that decide what the limits allow.
void WarnOfUnmetRequest(const ClusterPaths& paths, const OperatorRequest& request) {
  const absl::Time saved_at = SteadyNow();
  const auto is_same = [](const status::Bundles& shown, const Request& wanted) {
    return shown.resources == wanted.shape.resources && shown.count == wanted.count;
  };
  const auto shown = launcher::AwaitDaemonStatus(paths, [&](const status::Status& status) {
    return status.updated_at > saved_at &&
           (!status.gcs.connected || !request.IsInForce(status.updated_at) ||
            (status.request &&
             std::ranges::equal(status.request->bundles, request.bundles, is_same)));
  });
  if (!shown) return;
  for (const status::DemandStatus& entry : shown->demand) {
    if (entry.source != status::Source::kOperator) continue;
    for (const status::DemandReason& reason : entry.why) {
      if (!std::holds_alternative<UnplacedCause>(reason.cause)) continue;
      launcher::PrintNote(
          Escaped(absl::StrCat("warning: no room is kept for ", reason.count, " of the ",
                               entry.count, " x ", entry.shape, ": ", reason.text)));
    }
  }
}

class RequestCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return WithClusterFile(
        arguments_,
        {
            {"--cpus,--num-cpus", &cpus_, "Keep room for this many CPUs"},
            {"--gpus,--num-gpus", &gpus_, "Keep room for this many GPUs"},
            {"--bundles", &bundles_, R"(Keep room for these shapes, in JSON: '[{"GPU": 1}]')"},
            {"--clear", &clear_, "Withdraw the request or, if there is none, that of programs"},
            {"--for", &hold_for_, "Let the request expire after this long, such as 30m"},
            {"--address", &address_, "HOST:PORT of the GCS (default: the head's)"},
            {"--json", &json_, "Print the request as JSON"},
        });
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const OperatorRequest wanted, Wanted());
    ASSIGN_OR_RETURN(const config::ClusterConfig config, launcher::LoadInForce(arguments_));
    const ClusterPaths paths = config.Paths();
    const bool has_daemon = ProcessLock::Holder(paths.DaemonLock()).has_value();
    std::string address = address_;
    if (address.empty() && has_daemon) {
      address = launcher::LastStatusOrEmpty(config.Paths()).gcs.address;
    }
    if (!has_daemon) RETURN_IF_ERROR(launcher::CheckDaemonIsInReach(config, "request"));
    if (config.provider().daemon_elsewhere.empty()) {
      ASSIGN_OR_RETURN(const launcher::Cluster cluster,
                       launcher::Cluster::OpenAsRunning(arguments_));
      RETURN_IF_ERROR(cluster.CheckChangeable());
      const bool is_here = launcher::OpenSite(cluster)->IsHere();
      if (!address_.empty() && !hold_for_ && !(is_here && has_daemon)) return RunOnGcs(wanted);
      if (!is_here) return launcher::RunOnHead(cluster, "request", Flags());
      if (address.empty()) {
        ASSIGN_OR_RETURN(const Instance head, cluster.Head());
        address = gcs::AddressOf(head, cluster.config.resolved);
      }
    }
    RETURN_IF_ERROR(RunOnFile(paths.Request(), wanted, address));
    if (has_daemon && !wanted.bundles.empty()) WarnOfUnmetRequest(paths, wanted);
    if (!has_daemon && AsksForRoom())
      launcher::PrintNote("warning: no daemon is running to act on it yet");
    return 0;
  }

 private:
  bool AsksForRoom() const { return cpus_ || gpus_ || bundles_; }

  // With a GCS but no daemon in reach, the only way to ask is `request_resources`, like a program.
  absl::StatusOr<int> RunOnGcs(const OperatorRequest& wanted) const {
    const auto replacement = clear_ || AsksForRoom() ? std::optional(wanted.bundles) : std::nullopt;
    ASSIGN_OR_RETURN(const std::vector<Request> standing, ExchangeWithGcs(address_, replacement));
    Print({}, standing);
    if (AsksForRoom()) {
      launcher::PrintNote(
          "warning: any program's request_resources replaces this; without --address, none does");
    }
    return 0;
  }

  absl::Status RunOnFile(const std::filesystem::path& file, OperatorRequest request,
                         const std::string& address) const {
    const absl::StatusOr<OperatorRequest> earlier = store::LoadRequest(file);
    const bool had_one = !earlier.ok() || earlier->IsInForce(SteadyNow());
    if (clear_ || AsksForRoom()) {
      RETURN_IF_ERROR(store::SaveRequest(file, request));
    } else if (had_one) {
      ASSIGN_OR_RETURN(request, earlier);
    }
    std::optional<std::vector<Request>> replacement;
    if (clear_ && !had_one) replacement.emplace();
    const absl::StatusOr<std::vector<Request>> programs = ExchangeWithGcs(address, replacement);
    const bool is_done = AsksForRoom() || (clear_ && had_one);
    if (programs.ok() || is_done || had_one)
      Print(request, programs.value_or(std::vector<Request>()));
    if (programs.ok() || !is_done) return programs.status();
    launcher::PrintNote(absl::StrCat("warning: ", programs.status().message()));
    return absl::OkStatus();
  }

  absl::StatusOr<OperatorRequest> Wanted() const {
    ASSIGN_OR_RETURN(const auto counts, WantedBundles());
    OperatorRequest request = {.bundles = AsRequests(counts)};
    if (!hold_for_) return request;
    // A request may stand for ever, so it may also expire after any time.
    const absl::Duration hold = ReadDurationFlag("--for", *hold_for_, absl::InfiniteDuration())
                                    .value_or(absl::ZeroDuration());
    if (!AsksForRoom() || hold == absl::ZeroDuration()) {
      return absl::InvalidArgumentError(
          "--for takes a time such as 90s, 30m or 2h, and goes with --cpus, --gpus or --bundles");
    }
    if (hold != absl::InfiniteDuration()) request.expires_at = SteadyNow() + hold;
    return request;
  }

  absl::StatusOr<std::map<Shape, int64_t>> WantedBundles() const {
    if (clear_ && AsksForRoom()) {
      return absl::InvalidArgumentError("--clear excludes --cpus, --gpus and --bundles");
    }
    std::map<Shape, int64_t> wanted;
    for (const auto& [name, count] : {std::pair("CPU", cpus_), std::pair("GPU", gpus_)}) {
      if (count.value_or(0) < 0 || count > kMostBundles) {
        return absl::InvalidArgumentError(
            absl::StrCat("the number of ", name, "s must be from 0 to ", kMostBundles));
      }
      if (count > 0) wanted[Shape{.resources = {{name, 1}}}] = *count;
    }
    if (!bundles_) return wanted;
    const absl::StatusOr<Value> parsed = ParseJson(*bundles_);
    if (!parsed.ok()) return ParseBundle(Value()).status();
    WarnOfMissingUnits("--bundles", *parsed);
    for (const Value& bundle : parsed->IsList() ? parsed->AsList() : Value::List{*parsed}) {
      ASSIGN_OR_RETURN(const Shape shape, ParseBundle(bundle));
      ++wanted[shape];
    }
    return wanted;
  }

  std::vector<std::string> Flags() const {
    std::vector<std::string> flags;
    if (cpus_) flags.push_back(absl::StrCat("--cpus=", *cpus_));
    if (gpus_) flags.push_back(absl::StrCat("--gpus=", *gpus_));
    if (bundles_) flags.push_back("--bundles=" + *bundles_);
    if (hold_for_) flags.push_back("--for=" + *hold_for_);
    if (clear_) flags.emplace_back("--clear");
    if (json_) flags.emplace_back("--json");
    return flags;
  }

  void Print(const OperatorRequest& own, const std::vector<Request>& programs) const {
    const bool has_own = !own.bundles.empty();
    const Value of_programs = store::RequestToValue({.bundles = programs});
    Value value = has_own ? store::RequestToValue(own) : of_programs;
    value.Set("request_resources", of_programs["bundles"]);
    std::string text;
    if (has_own) {
      text = absl::StrCat("Requested ", status::ExpiryPhrase(own.expires_at, SteadyNow()), ":\n",
                          BundleLines(own.bundles));
    }
    if (!programs.empty()) {
      absl::StrAppend(&text, "Requested with request_resources:\n", BundleLines(programs));
    }
    if (text.empty()) text = "No resources are requested.\n";
    std::cout << (json_ ? ToPrettyJson(value) + "\n" : text) << std::flush;
  }

  launcher::ClusterFile arguments_;
  std::optional<int64_t> cpus_;
  std::optional<int64_t> gpus_;
  std::optional<std::string> bundles_;
  std::optional<std::string> hold_for_;
  std::string address_;
  bool clear_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRequest() { return std::make_unique<RequestCommand>(); }

}  // namespace autoscaler::cli

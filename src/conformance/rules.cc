#include "conformance/rules.h"

#include <algorithm>
#include <future>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/status_macros.h"
#include "support/digest.h"

namespace autoscaler::conformance {
namespace {

// Shaped like an EC2 id, so that a cloud finds it unknown rather than malformed.
constexpr char kUnknownId[] = "i-00000000000000000";

template <typename... Pieces>
absl::Status Broken(const Pieces&... pieces) {
  return absl::InternalError(absl::StrCat(pieces...));
}

Listing OfRequest(Listing listing, const LaunchRequest& request) {
  std::erase_if(listing, [&](const Instance& instance) {
    return instance.Tag(tag::kLaunchRequest) != request.request_id;
  });
  return listing;
}

absl::Status DescribesItself(ConformanceRun& trial) {
  const ProviderInfo& info = trial.info();
  if (info.name.empty()) return Broken("it has no name");
  if (info.listing_lag < absl::ZeroDuration()) return Broken("its listing lag is negative");
  if (info.listing_interval <= absl::ZeroDuration()) return Broken("it has no listing interval");
  return absl::OkStatus();
}

absl::Status StartsEmpty(ConformanceRun& trial) {
  ASSIGN_OR_RETURN(const Listing listing, trial.List(trial.provider()));
  if (trial.info().read_only) return absl::UnimplementedError("the provider only observes");
  if (listing.empty()) return absl::OkStatus();
  return Broken("the cluster ", trial.subject().cluster_name, " already lists ",
                absl::StrJoin(IdsOf(listing), ", "), ", and the check needs one without machines");
}

absl::Status LaunchSome(ConformanceRun& trial, const NodeType& type, absl::string_view kind,
                        int64_t count) {
  const std::string id = RandomHex(16);
  const LaunchRequest request = {
      .request_id = id,
      .node_type = type,
      .count = count,
      .tags = LaunchTags(trial.subject().cluster_name, kind, type.name, id)};
  trial.launches().push_back({.request = request});
  ASSIGN_OR_RETURN(const LaunchResult result, trial.Launch(trial.provider(), request));
  trial.launches().back().instances = result.instances;
  if (result.instances.empty() || std::ssize(result.instances) > count) {
    return Broken("asked for ", count, ", it gave ", result.instances.size());
  }
  for (const Instance& instance : result.instances) {
    if (instance.id.empty() || !trial.alive().insert(instance.id).second) {
      return Broken("the id '", instance.id, "' is empty or not unique");
    }
  }
  return absl::OkStatus();
}

absl::Status LaunchGivesInstances(ConformanceRun& trial) {
  const Subject& subject = trial.subject();
  if (subject.head_type) RETURN_IF_ERROR(LaunchSome(trial, *subject.head_type, tag::kHead, 1));
  return LaunchSome(trial, subject.worker_type, tag::kWorker, subject.workers);
}

absl::Status ListsWhatItLaunched(ConformanceRun& trial) {
  return trial.AwaitWithinLag([&](const Listing& listing) {
    // Placeholders give way to instances with other ids.
    if (std::ranges::any_of(trial.launches().back().instances, &Instance::placeholder) &&
        listing.size() == trial.alive().size()) {
      return absl::OkStatus();
    }
    return trial.MatchesAlive(listing);
  });
}

absl::Status TagsFromCreation(ConformanceRun& trial) {
  ASSIGN_OR_RETURN(const Listing listing, trial.List(trial.provider()));
  for (const auto& [request, instances] : trial.launches()) {
    const Ids ids = IdsOf(instances);
    for (const Instance& instance : listing) {
      if (!ids.contains(instance.id)) continue;
      for (const auto& [name, value] : request.tags) {
        // The status is the one tag that a provider may advance by itself.
        if (name == tag::kNodeStatus || instance.Tag(name) == value) continue;
        return Broken(instance.id, " has ", name, "='", instance.Tag(name), "', not '", value, "'");
      }
    }
  }
  return absl::OkStatus();
}

absl::Status IsUp(const Instance& instance) {
  if (!instance.running || instance.placeholder) return Broken(instance.id, " is not running");
  if (instance.hosts.empty() ||
      std::ranges::any_of(instance.hosts, &std::string::empty, &Host::internal_ip)) {
    return Broken(instance.id, " is running without an internal address for every host");
  }
  return absl::OkStatus();
}

absl::Status InstancesComeUp(ConformanceRun& trial) {
  absl::Status failure;
  const auto all_up = [&](const Listing& listing) {
    for (const Instance& one : listing) failure.Update(WithContext(one.failure, one.id));
    // A failed instance ends the wait; `failure` is returned below.
    if (!failure.ok()) return absl::OkStatus();
    if (listing.size() != trial.alive().size()) return trial.MatchesAlive(listing);
    for (const Instance& instance : listing) RETURN_IF_ERROR(IsUp(instance));
    trial.alive() = IdsOf(listing);
    for (auto& [request, instances] : trial.launches()) {
      if (std::ranges::any_of(instances, &Instance::placeholder)) {
        instances = OfRequest(listing, request);
      }
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(trial.Await(trial.subject().boot_timeout, all_up));
  return failure;
}

absl::Status RepeatLaunch(ConformanceRun& trial, Provider& through) {
  const auto& [request, instances] = trial.launches().back();
  ASSIGN_OR_RETURN(const LaunchResult again, trial.Launch(through, request));
  RETURN_IF_ERROR(WithContext(trial.ExpectNoChange(), "after a request id was repeated"));
  if (IdsOf(again.instances) == IdsOf(instances)) return absl::OkStatus();
  return Broken("a repeated request id gave [", absl::StrJoin(IdsOf(again.instances), ", "),
                "], not [", absl::StrJoin(IdsOf(instances), ", "), "]");
}

absl::Status LaunchIsIdempotent(ConformanceRun& trial) {
  return RepeatLaunch(trial, trial.provider());
}

absl::Status SurvivesRestart(ConformanceRun& trial) {
  ASSIGN_OR_RETURN(const auto restarted, trial.subject().open(trial.subject().cluster_name));
  ASSIGN_OR_RETURN(const Listing listing, trial.List(*restarted));
  RETURN_IF_ERROR(WithContext(trial.MatchesAlive(listing), "for a new provider"));
  return WithContext(RepeatLaunch(trial, *restarted), "for a new provider");
}

absl::Status ListsConcurrently(ConformanceRun& trial) {
  std::vector<std::future<absl::StatusOr<Listing>>> calls(4);
  for (auto& call : calls) {
    call = std::async(std::launch::async, [&] { return trial.List(trial.provider()); });
  }
  for (auto& call : calls) {
    ASSIGN_OR_RETURN(const Listing listing, call.get());
    RETURN_IF_ERROR(trial.MatchesAlive(listing));
  }
  return absl::OkStatus();
}

absl::Status ClustersAreSeparate(ConformanceRun& trial) {
  if (!trial.subject().has_neighbours) return absl::UnimplementedError("there is only one cluster");
  ASSIGN_OR_RETURN(const auto other, trial.subject().open(trial.subject().cluster_name + "-b"));
  ASSIGN_OR_RETURN(const Listing listing, trial.List(*other));
  for (const Instance& instance : listing) {
    if (trial.alive().contains(instance.id)) return Broken("another cluster lists ", instance.id);
  }
  RETURN_IF_ERROR(trial.Terminate(*other, {trial.launches().back().instances.front().id}));
  return WithContext(trial.ExpectNoChange(), "after another cluster asked to terminate it");
}

absl::Status SetsTags(ConformanceRun& trial) {
  const auto& [request, instances] = trial.launches().back();
  const std::string id = instances.front().id;
  const absl::Status set = trial.Timed([&](absl::Time deadline) {
    return trial.provider().SetTags(id, {{tag::kRuntimeConfig, "checked"}}, deadline);
  });
  if (absl::IsUnimplemented(set) && trial.info().needs_bootstrap) {
    return Broken("a provider that needs bootstrap must be able to set tags");
  }
  RETURN_IF_ERROR(set);
  return trial.AwaitWithinLag([&](const Listing& listing) {
    const auto found = std::ranges::find(listing, id, &Instance::id);
    if (found == listing.end() || found->Tag(tag::kRuntimeConfig) != "checked") {
      return Broken(id, " is not listed with its new tag");
    }
    return found->IsWorker() ? absl::OkStatus() : Broken(id, " lost its other tags");
  });
}

absl::Status TerminatePassesOverUnknownIds(ConformanceRun& trial) {
  RETURN_IF_ERROR(trial.Terminate(trial.provider(), {kUnknownId}));
  RETURN_IF_ERROR(trial.Terminate(trial.provider(), {}));
  return trial.ExpectNoChange();
}

absl::Status TerminateRemovesThoseNamed(ConformanceRun& trial) {
  const std::string id = trial.launches().back().instances.front().id;
  const absl::Status terminated = trial.Terminate(trial.provider(), {kUnknownId, id});
  trial.alive().erase(id);
  return WithContext(
      trial.AwaitWithinLag([&](const Listing& listing) { return trial.MatchesAlive(listing); }),
      absl::StrCat("after terminating an unknown id and ", id,
                   terminated.ok() ? "" : absl::StrCat(" (", terminated.message(), ")")));
}

absl::Status TerminateIsIdempotent(ConformanceRun& trial) {
  const std::string id = trial.launches().back().instances.front().id;
  RETURN_IF_ERROR(trial.Terminate(trial.provider(), {id}));
  return trial.ExpectNoChange();
}

absl::Status MeetsDeadlines(ConformanceRun& trial) {
  if (trial.late_calls() == 0) return absl::OkStatus();
  return Broken("calls that returned long after their deadline: ", trial.late_calls());
}

}  // namespace

std::vector<Rule> AllRules() {
  return {
      {"describes-itself", DescribesItself},
      {"starts-empty", StartsEmpty, true},
      {"launch-gives-instances", LaunchGivesInstances, true},
      {"lists-what-it-launched", ListsWhatItLaunched, true},
      {"tags-from-creation", TagsFromCreation},
      {"instances-come-up", InstancesComeUp, true},
      {"launch-is-idempotent", LaunchIsIdempotent},
      {"survives-restart", SurvivesRestart},
      {"lists-concurrently", ListsConcurrently},
      {"sets-tags", SetsTags},
      {"clusters-are-separate", ClustersAreSeparate},
      {"terminate-passes-over-unknown-ids", TerminatePassesOverUnknownIds},
      {"terminate-removes-those-named", TerminateRemovesThoseNamed, true},
      {"terminate-is-idempotent", TerminateIsIdempotent},
      {"meets-deadlines", MeetsDeadlines},
  };
}

}  // namespace autoscaler::conformance

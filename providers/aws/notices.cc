#include "providers/aws/notices.h"

#include <algorithm>
#include <utility>

#include "model/status_macros.h"
#include "providers/aws/client/errors.h"
#include "support/clock.h"

namespace autoscaler::aws {
namespace {

constexpr absl::Duration kSpotWarning = absl::Minutes(2);
// The listing waits for these calls.
constexpr absl::Duration kNoticeTimeout = absl::Seconds(3);
constexpr absl::Duration kPauseAfterDenial = absl::Minutes(10);
constexpr int kNoticesPerPage = 1000;

std::optional<absl::Time> ReadTime(const Value& text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, text.AsString(), &time, nullptr)) return std::nullopt;
  return FromWall(time);
}

absl::StatusOr<Value::List> CollectWhere(Api& api, const char* action, const char* set,
                                         const char* filter, const std::vector<std::string>& values,
                                         absl::Time deadline) {
  return api.Collect(
      action,
      Value::Map{{"Filters", Value::List{Filter(filter, values)}}, {"MaxResults", kNoticesPerPage}},
      set, deadline);
}

}  // namespace

absl::StatusOr<Notices::Found> Notices::AskSpotRequests(Api& api, absl::Time deadline) {
  const std::vector<std::string> codes = {
      "marked-for-termination", "marked-for-stop", "marked-for-hibernation",
      "marked-for-termination-by-experiment", "marked-for-stop-by-experiment"};
  ASSIGN_OR_RETURN(const Value::List requests,
                   CollectWhere(api, "DescribeSpotInstanceRequests", "spotInstanceRequestSet",
                                "status-code", codes, deadline));
  Found found;
  for (const Value& request : requests) {
    const std::string code = request["status"]["code"].AsString();
    if (std::ranges::count(codes, code) == 0) continue;
    // Hibernation begins at once.
    const absl::Duration warning =
        code == "marked-for-hibernation" ? absl::ZeroDuration() : kSpotWarning;
    const std::optional<absl::Time> marked_at = ReadTime(request["status"]["updateTime"]);
    found[request["instanceId"].AsString()] = {marked_at ? *marked_at + warning : SteadyNow(),
                                               "EC2 reclaims this spot instance"};
  }
  return found;
}

absl::StatusOr<Notices::Found> Notices::AskScheduledEvents(Api& api, absl::Time deadline) {
  // `system-maintenance` is left out: the instance keeps running through it.
  const std::vector<std::string> codes = {"instance-reboot", "instance-retirement", "instance-stop",
                                          "system-reboot"};
  ASSIGN_OR_RETURN(const Value::List statuses,
                   CollectWhere(api, "DescribeInstanceStatus", "instanceStatusSet", "event.code",
                                codes, deadline));
  Found found;
  for (const Value& status : statuses) {
    for (const Value& event : status["eventsSet"].AsList()) {
      const std::string code = event["code"].AsString();
      const std::optional<absl::Time> at = ReadTime(event["notBefore"]);
      // An event that is over stays listed for up to a week.
      const std::string description = event["description"].AsString();
      const bool is_over =
          description.starts_with("[Completed]") || description.starts_with("[Canceled]");
      if (!at || is_over || std::ranges::count(codes, code) == 0) continue;
      const Interruption notice{*at, "EC2 has scheduled its " + code};
      Interruption& first =
          found.try_emplace(status["instanceId"].AsString(), notice).first->second;
      if (notice.at < first.at) first = notice;
    }
  }
  return found;
}

void Notices::Refresh(const Cluster& cluster, Poll& poll, absl::Time deadline) {
  const absl::Time now = SteadyNow();
  std::unique_lock lock(mutex_);
  if (now < poll.next_at) return;
  poll.next_at = now + poll.interval;
  lock.unlock();
  absl::StatusOr<Found> found = poll.ask(cluster.api, std::min(deadline, now + kNoticeTimeout));
  lock.lock();
  const bool is_denied = ErrorCode(found.status()) == "UnauthorizedOperation";
  if (is_denied) poll.next_at = now + kPauseAfterDenial;
  if (!std::exchange(poll.has_failed, !found.ok()) && !found.ok()) {
    cluster.context.log(
        absl::StrCat("EC2's interruption notices are missed ",
                     is_denied ? absl::StrCat("until the head's role allows ec2:", poll.action)
                               : absl::StrCat("for now: ", found.status().message())));
  }
  if (found.ok()) poll.found = *std::move(found);
}

void Notices::AddTo(const Cluster& cluster, std::vector<Ec2Instance>& machines,
                    absl::Time deadline) {
  const auto is_worker = [](const Ec2Instance& machine) { return machine.instance.IsWorker(); };
  const auto is_spot = [](const Ec2Instance& machine) { return machine.is_spot; };
  if (std::ranges::any_of(machines, is_spot)) Refresh(cluster, spot_, deadline);
  if (std::ranges::any_of(machines, is_worker)) Refresh(cluster, events_, deadline);
  const std::scoped_lock lock(mutex_);
  for (Ec2Instance& machine : machines) {
    for (const Found* found : {&events_.found, &spot_.found}) {
      if (found->contains(machine.id())) machine.instance.interruption = found->at(machine.id());
    }
  }
}

}  // namespace autoscaler::aws

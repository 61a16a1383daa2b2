#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "providers/aws/ec2_instances.h"

namespace autoscaler::aws {

// EC2's warnings that it will take machines: spot interruptions and scheduled events. They are
// polled, so the user needs no queue and nothing on the nodes. Thread-safe.
class Notices {
 public:
  // Sets each machine's `interruption`. Never fails: after an error the last answer stands.
  void AddTo(const Cluster& cluster, std::vector<Ec2Instance>& machines, absl::Time deadline);

 private:
  // By instance id.
  using Found = std::map<std::string, Interruption>;
  using Ask = absl::StatusOr<Found> (*)(Api&, absl::Time deadline);

  struct Poll {
    const char* action;
    Ask ask;
    absl::Duration interval;
    absl::Time next_at = absl::InfinitePast();
    bool has_failed = false;
    Found found;
  };

  static absl::StatusOr<Found> AskSpotRequests(Api& api, absl::Time deadline);
  static absl::StatusOr<Found> AskScheduledEvents(Api& api, absl::Time deadline);
  void Refresh(const Cluster& cluster, Poll& poll, absl::Time deadline);

  std::mutex mutex_;
  Poll spot_{"DescribeSpotInstanceRequests", AskSpotRequests, absl::Seconds(4)};
  Poll events_{"DescribeInstanceStatus", AskScheduledEvents, absl::Minutes(1)};
};

}  // namespace autoscaler::aws

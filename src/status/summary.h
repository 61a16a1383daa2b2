#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "autoscaler/value.h"
#include "support/terminal_text.h"

// The parts of the daemon's status document that both the terminal and the page show.
namespace autoscaler::status {

absl::Time TimeOf(const Value& unix_seconds);
// Of an entry of `node_types`: the replicas that are requested or booting.
int64_t PendingCount(const Value& type);

// What holds back the cluster as a whole, a sentence each.
std::vector<std::string> Problems(const Value& status);

// Each with a row of headings. Types without nodes are left out once there are many.
TableRows NodeTypeTable(const Value& status);
TableRows UsageTable(const Value& status);

// Of an entry of `demand`: whether it is a `request_resources` that the cluster meets. That stays
// in force, but nothing waits for it.
bool IsMetFloor(const Value& entry);

// "12 x {CPU: 1}", "placement group 30af129d: 2 x {GPU: 1}"
std::string DemandTitle(const Value& entry);

// Of the status's `request`: what it asks for and until when. Empty if it is null.
std::string RequestSentence(const Value& request, absl::Time now);
// "for another 2h, until 2026-01-31 14:00:00 UTC"
std::string ExpiryPhrase(const Value& request, absl::Time now);

}  // namespace autoscaler::status

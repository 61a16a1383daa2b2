#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "status/status.h"
#include "support/terminal_text.h"

// The parts of the daemon's status document that both the terminal and the page show.
namespace autoscaler::status {

// What holds back the cluster as a whole, a sentence each.
std::vector<std::string> Problems(const Status& status);

// Each with a row of headings. Types without nodes are left out once there are many.
TableRows NodeTypeTable(const Status& status);
// The nodes of families, by what they are. The offerings that cost the most come first.
TableRows OfferingTable(const Status& status);
TableRows UsageTable(const Status& status);

// Whether the entry is a resource constraint, such as `request_resources`, that the cluster meets.
// The constraint stays in force, but nothing is pending for it.
bool IsMetConstraint(const DemandStatus& entry);

// "12 x {CPU: 1}", "placement group 30af129d: 2 x {GPU: 1}"
std::string DemandTitle(const DemandStatus& entry);

// What `autoscaler request` asks for, and until when.
std::string RequestSentence(const RequestStatus& request, absl::Time now);
// "for another 2h, until 2026-01-31 14:00:00 UTC"
std::string ExpiryPhrase(std::optional<absl::Time> end, absl::Time now);

std::string PauseSentence(const Pause& pause, absl::Time now);
// A blank line and a paragraph for each schedule, or nothing.
std::string ScheduleLines(const Status& status);

}  // namespace autoscaler::status

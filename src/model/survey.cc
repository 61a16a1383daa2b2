#include "model/survey.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace autoscaler {

absl::string_view Name(OccupantKind kind) {
  switch (kind) {
    case OccupantKind::kDriver:
      return "driver";
    case OccupantKind::kGroup:
      return "placement_group";
    case OccupantKind::kActor:
      return "actor";
    case OccupantKind::kTask:
      return "task";
    case OccupantKind::kObjects:
      return "objects";
  }
  return "";
}

std::string Occupant::ToString() const {
  const std::string quoted = name.empty() ? "" : absl::StrCat(" '", name, "'");
  const std::string of_job = job.empty() ? "" : " of job " + job;
  switch (kind) {
    case OccupantKind::kDriver:
      return "the driver" + of_job;
    case OccupantKind::kGroup:
      return absl::StrCat("bundle of placement group", quoted, of_job);
    case OccupantKind::kActor:
      if (!deployment.empty()) return "Serve replica of " + deployment;
      return absl::StrCat("actor", class_name.empty() ? "" : " ", class_name, quoted, of_job);
    case OccupantKind::kTask:
      return "task" + of_job;
    case OccupantKind::kObjects:
      break;
  }
  return absl::StrCat(name, " of objects", of_job);
}

std::string DescribeOccupants(const std::vector<Occupant>& occupants) {
  constexpr size_t kMostNamed = 3;
  std::map<std::pair<OccupantKind, std::string>, int64_t> counts;
  for (const Occupant& one : occupants) counts[{one.kind, one.ToString()}] += one.count;
  std::vector<std::string> phrases;
  int64_t more = 0;
  for (const auto& [key, count] : counts) {
    if (phrases.size() == kMostNamed) {
      more += count;
    } else {
      phrases.push_back(count == 1 ? key.second : absl::StrCat(count, " x ", key.second));
    }
  }
  if (more > 0) phrases.push_back(absl::StrCat("and ", more, " more"));
  return absl::StrJoin(phrases, ", ");
}

}  // namespace autoscaler

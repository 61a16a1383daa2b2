#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "autoscaler/value.h"

namespace autoscaler::daemon {

// Limits what is posted. A topic is repeated after an hour, then after two, and so on up to a day.
// All topics together get ten posts an hour.
class FloodGate {
 public:
  // From the result of ToValue. Anything else gives a gate that has let nothing through.
  explicit FloodGate(const Value& saved);
  Value ToValue() const;

  bool IsNews(const std::string& topic, absl::Time now) const;
  bool HasRoom(absl::Time now) const;
  void NotePost(const std::vector<std::string>& topics, absl::Time now);

 private:
  struct Told {
    absl::Time at;
    absl::Duration silence;
  };

  std::map<std::string, Told> told_;
  // The latest posts, oldest first.
  std::deque<absl::Time> posts_;
};

}  // namespace autoscaler::daemon

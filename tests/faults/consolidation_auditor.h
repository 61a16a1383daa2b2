#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/faults/scenario.h"

namespace autoscaler::faults {

// The rules about cordons and moved actors. Like Auditor, it never reads the reconciler's state.
class ConsolidationAuditor {
 public:
  using Fail = std::function<void(absl::string_view rule, absl::string_view detail)>;

  ConsolidationAuditor(const harness::Stage& stage, const Scenario& scenario, Fail fail)
      : stage_(stage), scenario_(scenario), fail_(std::move(fail)) {}

  void OnStarted(bool has_records);
  void OnSurvey(const reconciler::SurveyTaken& taken);
  // Of a healthy busy node, with no deadline.
  void CheckDrain(const world::Raylet& raylet);
  void CheckRestart(const reconciler::RestartActor& restart);
  // Call it every few seconds. `is_troubled`: the daemon is down, or cannot reach Ray.
  void CheckCordons(bool is_troubled);

 private:
  // Fails unless the work may be restarted elsewhere.
  void CheckMovable(const world::Raylet& raylet, const std::vector<Occupant>& occupants);
  Consolidation LevelOf(const world::Raylet& raylet) const;

  const harness::Stage& stage_;
  const Scenario& scenario_;
  const Fail fail_;
  // By raylet: its newest survey.
  std::map<std::string, std::pair<absl::Time, std::vector<Occupant>>> surveys_;
  // By actor: the raylet that it was last restarted from, once demand was steady.
  std::map<std::string, std::string> moved_from_;
  // By raylet: since when a cordon has kept waiting work off it.
  std::map<std::string, absl::Time> blocking_since_;
};

}  // namespace autoscaler::faults

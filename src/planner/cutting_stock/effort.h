#pragma once

#include <cstdint>

namespace autoscaler::planner {

// No limit is higher, so beyond this many steps their number decides nothing.
inline constexpr int64_t kMostStepsCounted = 400'000'000;

// Bounds search by steps, each about one multiplication, so that plans do not depend on a clock.
// Running out makes a plan dearer, never incomplete.
class Effort {
 public:
  explicit Effort(int64_t limit) : limit_(limit) {}

  template <typename Steps>
  void Spend(Steps steps) {
    spent_ += static_cast<int64_t>(steps);
  }
  int64_t spent() const { return spent_; }
  bool Exhausted() const { return spent_ >= limit_; }

 private:
  int64_t limit_;
  int64_t spent_ = 0;
};

}  // namespace autoscaler::planner

#pragma once

#include "loop/environment.h"

namespace autoscaler::loop {

// Follows edits of the config. It blocks, and is for one thread at a time.
class ConfigSource {
 public:
  struct Accepted {
    ConfigPtr config;
    std::shared_ptr<Provider> provider;
  };

  ConfigSource(Environment& environment, Accepted first)
      : environment_(environment), accepted_(std::move(first)) {}

  // Rereads the config. Returns the same pointers as before unless an edit has taken effect. After
  // an error the previous config and provider stay in force.
  absl::StatusOr<Accepted> Refresh();

 private:
  absl::Status Accept(const ConfigPtr& edited);

  Environment& environment_;
  Accepted accepted_;
  // The edit seen by the last read and, if it was refused, the error and the time of the retry.
  ConfigPtr candidate_;
  absl::Status refusal_;
  absl::Time retry_at_;
  absl::Duration retry_pause_;
};

}  // namespace autoscaler::loop

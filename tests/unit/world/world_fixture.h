#pragma once

#include <gtest/gtest.h>

#include <string>

#include "simulator/world/cloud.h"
#include "support/json.h"

namespace autoscaler::world {

class WorldTest : public testing::Test {
 protected:
  std::string Join(const Resources& total, const Labels& labels = {}) {
    std::string id = ray_.StartNode({.ip = "127.0.0.2", .total = total, .labels = labels});
    Wait(0);
    return id;
  }

  size_t Submit(absl::string_view json) {
    const size_t job = ray_.scheduler().Submit(ReadWork(ParseJson(json).value()).value());
    Wait(0);
    return job;
  }

  void Wait(double seconds) { agenda_.RunFor(absl::Seconds(seconds)); }
  const Progress& progress() const { return ray_.scheduler().progress(); }
  bool IsBusy(const std::string& node_id) const { return ray_.Find(node_id)->IsBusy(); }

  Agenda agenda_{absl::UnixEpoch()};
  Ray ray_{agenda_};
};

}  // namespace autoscaler::world

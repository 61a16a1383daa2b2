#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "autoscaler/instance.h"
#include "autoscaler/value.h"

// The record of the subnets that `up` chose for the types that name none. It is a tag of the head,
// so that a later `up` makes the same choice on any machine.
namespace autoscaler::aws {

// A key of `provider` that Prepare writes: the names of the types whose SubnetIds it chose.
inline constexpr char kChosenSubnetsKey[] = "subnets_chosen_for";

bool HasChosenSubnets(const Value& prepared, absl::string_view type);

// The head's tag for a prepared cluster file. Empty if every type names its subnets.
Tags ChosenSubnetsTag(const Value& prepared);

// Those of `usable` that the head's tag records, in the recorded order. Empty if there is no tag,
// or the keys of `provider` that govern the choice have been edited since.
std::vector<std::string> RecallSubnets(const Instance& head, const Value& provider,
                                       const std::vector<std::string>& usable);

}  // namespace autoscaler::aws

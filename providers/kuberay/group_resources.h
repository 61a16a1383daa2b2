#pragma once

#include "autoscaler/value.h"
#include "providers/kuberay/findings.h"

namespace autoscaler::kuberay {

// Maps of resource names to numbers.
struct GroupResources {
  Value each_host = Value::Map();
  Value first_host = Value::Map();
};

// What the raylets of a head or worker group will offer, by the rules with which the operator
// writes their `ray start`. The group's `resources` come before its `rayStartParams`, and those
// before the first container's limits and requests.
GroupResources ReadGroupResources(const Value& group, const Place& place);

}  // namespace autoscaler::kuberay

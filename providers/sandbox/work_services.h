#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>
#include <vector>

#include "providers/sandbox/world.h"

namespace autoscaler::sandbox {

// The services of proto/ray/work.proto: what runs on each raylet, cordons, and restarts of actors.
std::vector<std::unique_ptr<grpc::Service>> MakeWorkServices(SharedWorld& world);

}  // namespace autoscaler::sandbox

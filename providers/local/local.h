#pragma once

#include "autoscaler/provider.h"
#include "config/provider_descriptor.h"

namespace autoscaler::local {

// Hosts that already exist, listed in the file or handed out by Ray's coordinator server. Launch
// claims a host; Terminate stops Ray on it and releases it.
config::ProviderDescriptor Descriptor();

}  // namespace autoscaler::local

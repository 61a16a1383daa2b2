#pragma once

#include "autoscaler/provider.h"
#include "config/provider_descriptor.h"

namespace autoscaler::local {

// Hosts that already exist: those that the file lists, or those that Ray's coordinator server hands
// out. To launch one is to claim it, and to terminate one is to stop Ray on it and give it back.
config::ProviderDescriptor Descriptor();

}  // namespace autoscaler::local

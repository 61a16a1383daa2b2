#include "providers/plugin_host/plugin_provider.h"

namespace autoscaler::plugin {

config::ProviderDescriptor Descriptor() {
  using enum config::KeyKind;
  return {.type = "plugin",
          .make = MakePluginProvider,
          .keys =
              {
                  config::Required({"command", kStrings, "The plugin's program and its arguments"}),
                  config::kHangTimeoutKey,
              },
          .place_keys = {config::kAnyKey},
          .may_know_prices = true,
          .lists_offerings = true,
          .fills_in_resources = config::ForAnyMachine};
}

}  // namespace autoscaler::plugin

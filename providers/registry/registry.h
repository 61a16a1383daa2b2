#pragma once

namespace autoscaler::registry {

// Registers the descriptor of every provider with src/config.
void RegisterAll();

}  // namespace autoscaler::registry

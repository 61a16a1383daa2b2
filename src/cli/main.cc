#include "cli/command.h"
#include "portable/portable.h"
#include "providers/registry/registry.h"

int main(int argc, char** argv) {
  autoscaler::portable::IsolateFromHost();
  autoscaler::registry::RegisterAll();
  return autoscaler::cli::RunCommandLine(argc, argv);
}

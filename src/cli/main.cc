#include "cli/command.h"
#include "portable/portable.h"

int main(int argc, char** argv) {
  autoscaler::portable::IsolateFromHost();
  return autoscaler::cli::RunCommandLine(argc, argv);
}

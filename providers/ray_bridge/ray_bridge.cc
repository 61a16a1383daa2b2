#include "providers/ray_bridge/ray_bridge.h"

#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "model/status_macros.h"
#include "providers/plugin_host/plugin_provider.h"
#include "providers/ray_bridge/bridge_files.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/subprocess.h"

namespace autoscaler::ray_bridge {
namespace {

constexpr char kPackage[] = "autoscaler_ray_bridge";

absl::StatusOr<std::filesystem::path> FindPython(absl::string_view provider_type) {
  if (const std::string chosen = EnvVariable("AUTOSCALER_PYTHON"); !chosen.empty()) {
    if (const auto python = FindProgram(chosen)) return *python;
    return ProviderError(ErrorKind::kInvalidConfig, absl::StrCat("AUTOSCALER_PYTHON names '",
                                                                 chosen, "', which is no program"));
  }
  if (const auto ray = FindProgram("ray")) {
    std::error_code ignored;
    const std::filesystem::path folder = std::filesystem::canonical(*ray, ignored).parent_path();
    if (const auto python = FindProgram((folder / "python3").string())) return *python;
  }
  if (const auto python = FindProgram("python3")) return *python;
  return ProviderError(
      ErrorKind::kInvalidConfig,
      absl::StrCat("provider type '", provider_type,
                   "' runs Ray's Python class, and there is no python3 on PATH. Install Python 3.9 "
                   "or later and run `pip install 'ray[default]'`, or set AUTOSCALER_PYTHON"));
}

absl::StatusOr<ProcessSpec> Unpack(const std::filesystem::path& python,
                                   const std::filesystem::path& folder) {
  RETURN_IF_ERROR(MakePrivateDirectory(folder / kPackage));
  for (const BridgeFile& file : BridgeFiles()) {
    RETURN_IF_ERROR(WriteFileAtomically(folder / kPackage / std::string(file.name), file.contents,
                                        Durability::kCached));
  }
  // Running the folder makes the package importable and leaves the user's PYTHONPATH alone.
  RETURN_IF_ERROR(WriteFileAtomically(
      folder / "__main__.py", absl::StrCat("from ", kPackage, ".main import main\nmain()\n"),
      Durability::kCached));
  // A NodeProvider may start nodes as plain child processes, and those must outlive the bridge.
  return ProcessSpec{.argv = {python.string(), "-u", folder.string()}, .signal_group = false};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Provider>> MakeRayBridge(const ProviderContext& context) {
  ASSIGN_OR_RETURN(const std::filesystem::path python,
                   FindPython(context.config["provider"]["type"].AsString()));
  return plugin::HostPlugin(
      {.name = "the Ray bridge",
       .command = [python](const std::filesystem::path& folder) { return Unpack(python, folder); }},
      context);
}

}  // namespace autoscaler::ray_bridge

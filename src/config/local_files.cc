#include "config/local_files.h"

#include <filesystem>
#include <string>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/provider_descriptor.h"
#include "config/secrets.h"
#include "support/files.h"

namespace autoscaler::config {
namespace {

using ReportProblem = void (Problems::*)(const KeyPath&, absl::string_view, absl::string_view);

void ReportMissingFiles(const ClusterConfig& config, Problems& problems, ReportProblem report) {
  if (!config.provider().sets_up_hosts) return;
  const auto check = [&](const std::string& section, const std::string& key, const Value& value) {
    const std::filesystem::path file = ExpandHome(value.AsString());
    std::error_code error;
    if (!value.IsString() || std::filesystem::exists(file, error)) return;
    if (section == "auth" && absl::StrContains(value.AsString(), "PRIVATE KEY")) {
      (problems.*report)({section, key}, "holds a key, not a path",
                         "Save the key in a file, and give that file's path");
      return;
    }
    (problems.*report)(
        {section, key},
        absl::StrCat(Quoted(MaskSecretsInText(value.AsString())), " is not on this machine"),
        file.is_relative() ? "Run from the folder at which this relative path starts"
                           : "Create it, or correct the path");
  };
  for (const auto& [remote, local] : config.resolved["file_mounts"].AsMap()) {
    check("file_mounts", remote, local);
  }
  if (config.provider().creates_keys) return;
  for (const char* key : {"ssh_private_key", "ssh_public_key"}) {
    check("auth", key, config.resolved["auth"][key]);
  }
}

}  // namespace

absl::Status CheckLocalFiles(const ClusterConfig& config) {
  Problems problems;
  ReportMissingFiles(config, problems, &Problems::Error);
  return problems.ToStatus();
}

void WarnOfLocalFiles(const ClusterConfig& config, Problems& problems) {
  ReportMissingFiles(config, problems, &Problems::Warn);
}

}  // namespace autoscaler::config

#include "launcher/download.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "http/client.h"
#include "launcher/console.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/files.h"

namespace autoscaler::launcher {

absl::StatusOr<std::string> DownloadIfUrl(const std::string& path_or_url) {
  if (!path_or_url.starts_with("http://") && !path_or_url.starts_with("https://")) {
    return path_or_url;
  }
  const std::string name =
      std::filesystem::path(path_or_url.substr(0, path_or_url.find_first_of("?#"))).filename();
  if (name.empty() || name.starts_with('.')) {
    return absl::InvalidArgumentError("the URL must end in the name of the cluster file");
  }
  const http::Client client({.max_response_bytes = size_t{16} << 20});
  const auto response = client.Send({.url = path_or_url}, SteadyNow() + absl::Minutes(1));
  RETURN_IF_ERROR(WithContext(response.status(), "cannot download " + name));
  if (!response->Succeeded()) {
    const std::string moved = response->Header("Location");
    return absl::UnavailableError(absl::StrCat("cannot download ", name, ": HTTP status ",
                                               response->status, moved.empty() ? "" : "; use ",
                                               moved));
  }
  const absl::StatusOr<std::string> existing = ReadFile(name);
  if (existing.ok() && *existing == response->body) return name;
  if (!absl::IsNotFound(existing.status())) {
    return absl::AlreadyExistsError(
        absl::StrCat("./", name, " exists and differs from the download; move it away or use it"));
  }
  RETURN_IF_ERROR(WriteFileAtomically(name, response->body));
  PrintNote("Saved the cluster file as ./" + name);
  return name;
}

}  // namespace autoscaler::launcher

#include "http/authorities.h"

#include <unistd.h>

#include <vector>

#include "support/own_executable.h"

namespace autoscaler::http {

std::optional<std::filesystem::path> SystemAuthorities() {
  std::vector<std::filesystem::path> places = {
      "/etc/ssl/certs/ca-certificates.crt",  // Debian, Ubuntu, Alpine
      "/etc/pki/tls/certs/ca-bundle.crt",    // Red Hat, Amazon Linux
      "/etc/ssl/ca-bundle.pem",              // SUSE
  };
  if (const auto bundle = OwnPortableDir()) places.push_back(*bundle / kPortableCaFile);
  for (const std::filesystem::path& place : places) {
    if (access(place.c_str(), R_OK) == 0) return place;
  }
  return std::nullopt;
}

}  // namespace autoscaler::http

#include "gcs/credentials.h"

#include <grpcpp/security/credentials.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "model/status_macros.h"
#include "support/environment.h"
#include "support/files.h"

namespace autoscaler::gcs {
namespace {

constexpr size_t kMaxCredentialBytes = 1 << 20;

absl::StatusOr<std::string> ReadTlsFile(const char* variable) {
  const std::string path = EnvVariable(variable);
  if (path.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("RAY_USE_TLS is set, so set ", variable, " too"));
  }
  absl::StatusOr<std::string> contents = ReadFile(path, kMaxCredentialBytes);
  if (!contents.ok()) return WithContext(contents.status(), variable);
  return contents;
}

bool IsSwitchedOn(const std::string& variable) {
  const std::string value = EnvVariable(variable);
  return value == "1" || absl::EqualsIgnoreCase(value, "true");
}

std::filesystem::path DefaultTokenFile() {
  std::filesystem::path own = ExpandHome("~/.ray/auth_token");
  if (!IsSwitchedOn("RAY_ENABLE_K8S_TOKEN_AUTH")) return own;
  // KubeRay mounts the first file for newer Rays. Ray 2.54 sends the Pod's service account token.
  for (std::filesystem::path file : {"/var/run/secrets/ray.io/serviceaccount/token", own.c_str(),
                                     "/var/run/secrets/kubernetes.io/serviceaccount/token"}) {
    if (std::error_code ignored; std::filesystem::exists(file, ignored)) return file;
  }
  return own;
}

absl::StatusOr<std::string> ReadToken(absl::string_view asker) {
  if (std::string token = EnvVariable("RAY_AUTH_TOKEN"); !token.empty()) return token;
  const std::string path = EnvVariable("RAY_AUTH_TOKEN_PATH");
  absl::StatusOr<std::string> token =
      ReadFile(path.empty() ? DefaultTokenFile() : ExpandHome(path), kMaxCredentialBytes);
  if (token.ok()) return token;
  return absl::FailedPreconditionError(
      absl::StrCat(asker, " asks for a token; set RAY_AUTH_TOKEN or RAY_AUTH_TOKEN_PATH (",
                   token.status().message(), ")"));
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ChannelCredentialsFromEnvironment() {
  if (!IsSwitchedOn("RAY_USE_TLS")) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions tls;
  ASSIGN_OR_RETURN(tls.pem_root_certs, ReadTlsFile("RAY_TLS_CA_CERT"));
  ASSIGN_OR_RETURN(tls.pem_cert_chain, ReadTlsFile("RAY_TLS_SERVER_CERT"));
  ASSIGN_OR_RETURN(tls.pem_private_key, ReadTlsFile("RAY_TLS_SERVER_KEY"));
  return grpc::SslCredentials(tls);
}

absl::StatusOr<std::string> TokenFromEnvironment(bool gcs_has_asked) {
  const std::string mode = EnvVariable("RAY_AUTH_MODE");
  if (mode.empty() ? !gcs_has_asked : absl::EqualsIgnoreCase(mode, "disabled")) return "";
  ASSIGN_OR_RETURN(std::string token, ReadToken(mode.empty() ? "Ray's GCS" : "RAY_AUTH_MODE"));
  absl::StripAsciiWhitespace(&token);
  // gRPC aborts the process over a header that is not printable ASCII.
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isprint)) {
    return absl::FailedPreconditionError("Ray's auth token must be one line of printable ASCII");
  }
  return token;
}

}  // namespace autoscaler::gcs

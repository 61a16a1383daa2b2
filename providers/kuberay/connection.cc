#include "providers/kuberay/connection.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "autoscaler/provider_error.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/json.h"

namespace autoscaler::kuberay {
namespace {

constexpr char kServiceAccountDir[] = "/var/run/secrets/kubernetes.io/serviceaccount";
constexpr size_t kMaxTokenBytes = 1 << 20;
constexpr absl::Duration kExpiryMargin = absl::Seconds(30);
constexpr int kTokenRefused = 401;

class Connection {
 public:
  explicit Connection(Access access) : access_(std::move(access)), client_(access_.tls) {}

  absl::StatusOr<http::Response> Send(http::Request request, absl::Time deadline) {
    const absl::StatusOr<std::string> token = Token(deadline);
    if (!token.ok()) return ProviderError(ErrorKind::kDenied, token.status().message());
    request.url = access_.server + request.url;
    request.headers.emplace_back("Accept", "application/json");
    if (!token->empty()) request.headers.emplace_back("Authorization", "Bearer " + *token);
    absl::StatusOr<http::Response> response = client_.Send(request, deadline);
    if (response.ok() && response->status == kTokenRefused) {
      const std::lock_guard lock(mutex_);
      issued_until_ = absl::InfinitePast();
    }
    return response;
  }

 private:
  absl::StatusOr<std::string> Token(absl::Time deadline) {
    if (!access_.token_file.empty()) {
      ASSIGN_OR_RETURN(const std::string text, ReadFile(access_.token_file, kMaxTokenBytes));
      return std::string(absl::StripAsciiWhitespace(text));
    }
    if (!access_.token.empty() || !access_.token_command) return access_.token;
    const std::lock_guard lock(mutex_);
    if (WallNow() + kExpiryMargin >= issued_until_) RETURN_IF_ERROR(IssueToken(deadline));
    return issued_token_;
  }

  absl::Status IssueToken(absl::Time deadline) {
    const std::string& program = access_.token_command->argv.front();
    ASSIGN_OR_RETURN(const ProcessResult result, RunProcess(*access_.token_command, deadline));
    if (!result.ok()) {
      return absl::UnauthenticatedError(absl::StrCat(program, " ", result.Ending(), ": ",
                                                     absl::StripAsciiWhitespace(result.err)));
    }
    const Value status = ParseJson(result.out).value_or(Value())["status"];
    issued_token_ = status["token"].AsString();
    if (issued_token_.empty()) {
      return absl::UnauthenticatedError(program + " printed no ExecCredential with a token");
    }
    if (!absl::ParseTime(absl::RFC3339_full, status["expirationTimestamp"].AsString(),
                         &issued_until_, nullptr)) {
      issued_until_ = absl::InfiniteFuture();
    }
    return absl::OkStatus();
  }

  const Access access_;
  const http::Client client_;
  std::mutex mutex_;
  std::string issued_token_;
  absl::Time issued_until_ = absl::InfinitePast();
};

}  // namespace

std::optional<Access> InClusterAccess() {
  const std::string variable = EnvVariable("KUBERNETES_SERVICE_HOST");
  if (variable.empty()) return std::nullopt;
  // Ray also takes the host with its scheme.
  std::string host(absl::StripPrefix(variable, "https://"));
  if (absl::StrContains(host, ':') && host.front() != '[') host = absl::StrCat("[", host, "]");
  const std::string port = EnvVariable("KUBERNETES_SERVICE_PORT_HTTPS", "443");
  const std::filesystem::path account = kServiceAccountDir;
  return Access{
      .server = absl::StrCat("https://", host, ":", port),
      .tls = {.authority = {.file = account / "ca.crt"}},
      .default_namespace = ReadFile(account / "namespace").value_or("default"),
      .token_file = account / "token",
  };
}

Transport Connect(Access access, absl::Duration request_timeout) {
  return [connection = std::make_shared<Connection>(std::move(access)), request_timeout](
             http::Request request, absl::Time deadline) {
    return connection->Send(std::move(request), std::min(deadline, SteadyNow() + request_timeout));
  };
}

}  // namespace autoscaler::kuberay

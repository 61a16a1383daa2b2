#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace autoscaler::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

// A certificate or key in PEM form. The bytes win over the file.
struct Pem {
  std::string file;
  std::string bytes;
};

struct ClientOptions {
  // Trusted instead of the system's authorities.
  Pem authority;
  Pem client_certificate;
  Pem client_key;
  // Accepts any certificate.
  bool insecure = false;
  // Ignores http_proxy and its relatives.
  bool no_proxy = false;
  absl::Duration connect_timeout = absl::Seconds(10);
  size_t max_response_bytes = size_t{256} << 20;
};

// Signs a request as AWS wants it. A session token is an ordinary header.
struct SigV4 {
  std::string region;
  std::string service;
  std::string access_key_id;
  std::string secret_access_key;
};

struct Request {
  std::string method = "GET";
  std::string url;
  Headers headers;
  std::string body;
  std::optional<SigV4> sigv4;
};

struct Response {
  int status = 0;
  Headers headers;
  std::string body;

  bool Succeeded() const { return status >= 200 && status < 300; }
  // `name` is case-insensitive. Empty if there is no such header.
  std::string Header(absl::string_view name) const;
};

// Speaks HTTP and HTTPS, from any number of threads, and keeps connections open for reuse.
class Client {
 public:
  explicit Client(ClientOptions options = {});
  ~Client();

  // Any reply is a success, whatever its status; redirects are not followed. Only a GET is ever
  // sent twice. Errors are ProviderErrors: kInvalidConfig for a malformed request, kTransient if it
  // was certainly not sent, and otherwise kOutcomeUnknown.
  absl::StatusOr<Response> Send(const Request& request, absl::Time deadline) const;

 private:
  class Pool;

  ClientOptions options_;
  std::unique_ptr<Pool> pool_;
};

// Percent-encodes all but letters, digits and "-._~", for a path segment, a query or a form.
std::string Escape(absl::string_view text);

}  // namespace autoscaler::http

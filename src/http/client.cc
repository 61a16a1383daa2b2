#include "http/client.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "autoscaler/provider_error.h"
#include "http/authorities.h"
#include "model/status_macros.h"
#include "support/clock.h"

namespace autoscaler::http {
namespace {

using Handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;
using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

struct Transfer {
  size_t max_bytes = 0;
  bool repeatable = false;
  bool sent = false;
  bool too_large = false;
  std::string body;
  std::array<char, CURL_ERROR_SIZE> error{};
};

size_t OnBody(char* data, size_t /*one*/, size_t size, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  transfer.too_large = size > transfer.max_bytes - transfer.body.size();
  if (transfer.too_large) return 0;
  transfer.body.append(data, size);
  return size;
}

// Runs just before a request goes out. When a reused connection closes without a reply, libcurl
// resends the request, although the server may have acted on it. Only a GET may be resent.
int OnConnected(void* context, char* /*address*/, char* /*local_address*/, int /*port*/,
                int /*local_port*/) {
  auto& transfer = *static_cast<Transfer*>(context);
  const bool again = std::exchange(transfer.sent, true);
  return again && !transfer.repeatable ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

absl::Status CheckRequest(const Request& request) {
  const auto is_token = [](absl::string_view text) {
    return !text.empty() &&
           std::ranges::all_of(text, [](char c) { return absl::ascii_isgraph(c) && c != ':'; });
  };
  if (!is_token(request.method) || std::ranges::any_of(request.url, absl::ascii_iscntrl)) {
    return ProviderError(ErrorKind::kInvalidConfig, "the HTTP method or the URL is malformed");
  }
  for (const auto& [name, value] : request.headers) {
    if (!is_token(name)) {
      return ProviderError(ErrorKind::kInvalidConfig,
                           absl::StrCat("'", Escape(name), "' cannot name an HTTP header"));
    }
    if (std::ranges::any_of(value, absl::ascii_iscntrl)) {
      return ProviderError(
          ErrorKind::kInvalidConfig,
          absl::StrCat("the HTTP header ", name, " holds a line break or a control character"));
    }
  }
  return absl::OkStatus();
}

HeaderList MakeHeaderList(const Headers& headers) {
  curl_slist* list = nullptr;
  for (const auto& [name, value] : headers) {
    list = curl_slist_append(list, absl::StrCat(name, value.empty() ? ";" : ": ", value).c_str());
  }
  return {list, curl_slist_free_all};
}

void SetPem(CURL* curl, const Pem& pem, CURLoption file_option, CURLoption bytes_option) {
  if (!pem.bytes.empty()) {
    curl_blob blob{const_cast<char*>(pem.bytes.data()), pem.bytes.size(), CURL_BLOB_COPY};
    curl_easy_setopt(curl, bytes_option, &blob);
  } else if (!pem.file.empty()) {
    curl_easy_setopt(curl, file_option, pem.file.c_str());
  }
}

void SetOptions(CURL* curl, const ClientOptions& options) {
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "autoscaler");
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS,
                   absl::ToInt64Milliseconds(options.connect_timeout));
  if (options.no_proxy) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  if (options.insecure) {
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
  }
  curl_easy_setopt(curl, CURLOPT_CAINFO, nullptr);
  curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  SetPem(curl, options.authority, CURLOPT_CAINFO, CURLOPT_CAINFO_BLOB);
  SetPem(curl, options.client_certificate, CURLOPT_SSLCERT, CURLOPT_SSLCERT_BLOB);
  SetPem(curl, options.client_key, CURLOPT_SSLKEY, CURLOPT_SSLKEY_BLOB);
}

void SetRequest(CURL* curl, const Request& request) {
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "HEAD") {
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
  } else if (request.method != "GET" || !request.body.empty()) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
  }
  if (const auto& sigv4 = request.sigv4) {
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4,
                     absl::StrCat("aws:amz:", sigv4->region, ":", sigv4->service).c_str());
    curl_easy_setopt(curl, CURLOPT_USERNAME, sigv4->access_key_id.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, sigv4->secret_access_key.c_str());
  }
}

absl::Status TransferError(CURLcode code, const Transfer& transfer, absl::string_view url) {
  std::string reason = transfer.error[0] != 0 ? transfer.error.data() : curl_easy_strerror(code);
  if (code == CURLE_ABORTED_BY_CALLBACK) reason = "the connection closed without a reply";
  if (transfer.too_large) reason = absl::StrCat("the reply exceeds ", transfer.max_bytes, " bytes");
  ErrorKind kind = transfer.sent ? ErrorKind::kOutcomeUnknown : ErrorKind::kTransient;
  if (!transfer.sent && (code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL)) {
    kind = ErrorKind::kInvalidConfig;
  }
  return ProviderError(kind, absl::StrCat(url.substr(0, url.find('?')), ": ", reason));
}

Response ReadResponse(CURL* curl, std::string body) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  Response response{.status = static_cast<int>(status), .body = std::move(body)};
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    response.headers.emplace_back(header->name, header->value);
  }
  return response;
}

absl::StatusOr<Response> Perform(CURL* curl, const ClientOptions& options, const Request& request,
                                 int64_t timeout_ms) {
  Transfer transfer{.max_bytes = options.max_response_bytes, .repeatable = request.method == "GET"};
  const HeaderList headers = MakeHeaderList(request.headers);
  SetOptions(curl, options);
  SetRequest(curl, request);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, timeout_ms);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer.error.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, OnBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, OnConnected);
  curl_easy_setopt(curl, CURLOPT_PREREQDATA, &transfer);
  const CURLcode code = curl_easy_perform(curl);
  absl::StatusOr<Response> result;
  if (code == CURLE_OK) {
    result = ReadResponse(curl, std::move(transfer.body));
  } else {
    result = TransferError(code, transfer, request.url);
  }
  curl_easy_reset(curl);
  return result;
}

}  // namespace

// Idle handles. Each keeps its own connections, since libcurl cannot share them between threads.
class Client::Pool {
 public:
  Handle Take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return {curl_easy_init(), curl_easy_cleanup};
    Handle handle = std::move(idle_.back());
    idle_.pop_back();
    return handle;
  }

  void Return(Handle handle) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(handle));
  }

 private:
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

std::string Response::Header(absl::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (absl::EqualsIgnoreCase(key, name)) return value;
  }
  return "";
}

Client::Client(ClientOptions options)
    : options_(std::move(options)), pool_(std::make_unique<Pool>()) {
  static std::once_flag once;
  std::call_once(once, curl_global_init, CURL_GLOBAL_DEFAULT);
  if (options_.authority.file.empty()) options_.authority.file = SystemAuthorities().value_or("");
}

Client::~Client() = default;

absl::StatusOr<Response> Client::Send(const Request& request, absl::Time deadline) const {
  RETURN_IF_ERROR(CheckRequest(request));
  const int64_t timeout_ms =
      absl::ToInt64Milliseconds(std::min(deadline - SteadyNow(), absl::Hours(24)));
  if (timeout_ms <= 0) {
    return ProviderError(ErrorKind::kTransient, "no time was left to send a request");
  }
  Handle handle = pool_->Take();
  absl::StatusOr<Response> response = Perform(handle.get(), options_, request, timeout_ms);
  pool_->Return(std::move(handle));
  return response;
}

std::string Escape(absl::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

}  // namespace autoscaler::http

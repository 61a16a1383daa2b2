#include "providers/kuberay/api.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "autoscaler/provider_error.h"
#include "model/status_macros.h"
#include "support/clock.h"
#include "support/json.h"

namespace autoscaler::kuberay {
namespace {

// A Pod is some 10 kB of JSON, and the sidecar has 512 MiB by default.
constexpr int kPodsPerPage = 250;
constexpr int kMaxListRestarts = 3;
constexpr absl::Duration kLeastThrottlePause = absl::Milliseconds(100);
constexpr size_t kMaxQuotedBody = 300;

constexpr int kHttpUnauthorized = 401;
constexpr int kHttpForbidden = 403;
constexpr int kHttpRequestTimeout = 408;
constexpr int kHttpConflict = 409;
constexpr int kHttpGone = 410;
constexpr int kHttpUnprocessable = 422;
constexpr int kHttpTooManyRequests = 429;
constexpr int kHttpServerError = 500;

std::string DescribeRefusal(const http::Response& response) {
  const Value status = ParseJson(response.body).value_or(Value());
  return absl::StrCat("the API server answered ", response.status, ": ",
                      status["message"].AsString(response.body.substr(0, kMaxQuotedBody)));
}

ErrorKind KindOfStatus(int status) {
  if (status == kHttpUnauthorized || status == kHttpForbidden) return ErrorKind::kDenied;
  if (status == kHttpTooManyRequests || status == kHttpGone) return ErrorKind::kTransient;
  if (status == kHttpRequestTimeout || status >= kHttpServerError) {
    return ErrorKind::kOutcomeUnknown;
  }
  return ErrorKind::kInvalidConfig;
}

absl::StatusOr<Value> ReadReply(const absl::StatusOr<http::Response>& response,
                                absl::string_view kind) {
  RETURN_IF_ERROR(response.status());
  if (!response->Succeeded()) {
    return ProviderError(KindOfStatus(response->status), DescribeRefusal(*response));
  }
  // A reply of another kind, such as a proxy's page, must not be read as an empty list.
  Value object = ParseJson(response->body).value_or(Value());
  if (object["kind"].AsString() == kind) return object;
  return ProviderError(ErrorKind::kOutcomeUnknown, absl::StrCat("the reply is not a ", kind));
}

// A read has no side effects, so an unknown outcome is only a transient error.
absl::Status AsReadError(const absl::Status& error, absl::string_view action) {
  const ErrorKind kind = KindOf(error);
  return ProviderError(kind == ErrorKind::kOutcomeUnknown ? ErrorKind::kTransient : kind,
                       absl::StrCat("cannot ", action, ": ", error.message()));
}

}  // namespace

Api Api::Of(std::string name) const {
  Api other = *this;
  other.address_.name = std::move(name);
  return other;
}

std::string Api::PathOf(absl::string_view plural) const {
  return absl::StrCat("/apis/ray.io/", http::Escape(address_.crd_version), "/namespaces/",
                      http::Escape(address_.kube_namespace), "/", plural, "/",
                      http::Escape(address_.name));
}

absl::StatusOr<http::Response> Api::Send(const http::Request& request, absl::Time deadline) const {
  while (true) {
    ASSIGN_OR_RETURN(http::Response response, transport_(request, deadline));
    if (response.status != kHttpTooManyRequests) return response;
    int seconds = 0;
    if (!absl::SimpleAtoi(response.Header("Retry-After"), &seconds)) seconds = 1;
    const absl::Duration pause = std::max(absl::Seconds(seconds), kLeastThrottlePause);
    if (SteadyNow() + pause >= deadline) return response;
    absl::SleepFor(pause);
  }
}

absl::StatusOr<Value> Api::GetCluster(absl::Time deadline) const {
  return GetObject("RayCluster", "rayclusters", deadline);
}

absl::StatusOr<Value> Api::GetObject(absl::string_view kind, absl::string_view plural,
                                     absl::Time deadline) const {
  absl::StatusOr<Value> object = ReadReply(Send({.url = PathOf(plural)}, deadline), kind);
  if (object.ok()) return object;
  return AsReadError(object.status(), absl::StrCat("read the ", kind, " ", address_.name));
}

absl::StatusOr<std::vector<Pod>> Api::ListPods(absl::Time deadline, absl::string_view kind) const {
  const std::string selector = absl::StrCat("ray.io/cluster=", address_.name,
                                            kind.empty() ? "" : ",ray.io/node-type=", kind);
  // Without a resourceVersion, the server does not answer from a stale cache.
  const std::string first_page =
      absl::StrCat("/api/v1/namespaces/", http::Escape(address_.kube_namespace),
                   "/pods?limit=", kPodsPerPage, "&labelSelector=", http::Escape(selector));
  std::vector<Pod> pods;
  std::string url = first_page;
  for (int restarts = 0;;) {
    const absl::StatusOr<http::Response> response = Send({.url = url}, deadline);
    if (response.ok() && response->status == kHttpGone && ++restarts <= kMaxListRestarts) {
      // The continue token has expired (410 Gone), so the listing starts again.
      pods.clear();
      url = first_page;
      continue;
    }
    const absl::StatusOr<Value> page = ReadReply(response, "PodList");
    if (!page.ok()) return AsReadError(page.status(), "list Pods");
    for (const Value& item : (*page)["items"].AsList()) pods.push_back(ReadPod(item));
    const std::string next = (*page)["metadata"]["continue"].AsString();
    if (next.empty()) return pods;
    url = absl::StrCat(first_page, "&continue=", http::Escape(next));
  }
}

absl::StatusOr<Value> Api::PatchCluster(const Value& operations, absl::Time deadline) const {
  const absl::StatusOr<http::Response> response =
      Send({.method = "PATCH",
            .url = ClusterPath(),
            .headers = {{"Content-Type", "application/json-patch+json"}},
            .body = ToJson(operations)},
           deadline);
  if (response.ok() &&
      (response->status == kHttpConflict || response->status == kHttpUnprocessable)) {
    return absl::AbortedError(DescribeRefusal(*response));
  }
  absl::StatusOr<Value> cluster = ReadReply(response, "RayCluster");
  if (!cluster.ok()) return WithContext(cluster.status(), "cannot patch the RayCluster");
  return cluster;
}

absl::Status Api::DeleteCluster(const Value& as_read, absl::Time deadline) const {
  const Value& metadata = as_read["metadata"];
  const Value unchanged =
      Value::Map{{"uid", metadata["uid"]}, {"resourceVersion", metadata["resourceVersion"]}};
  return Delete("", Value::Map{{"preconditions", unchanged}}, deadline);
}

absl::Status Api::CheckMayDeleteCluster(absl::Time deadline) const {
  // In both places: the server reads the query only if the request has no body.
  return Delete("?dryRun=All", Value::Map{{"dryRun", Value::List(1, "All")}}, deadline);
}

absl::Status Api::Delete(const std::string& query, Value options, absl::Time deadline) const {
  options.Set("apiVersion", "v1");
  options.Set("kind", "DeleteOptions");
  const absl::StatusOr<http::Response> response =
      Send({.method = "DELETE",
            .url = ClusterPath() + query,
            .headers = {{"Content-Type", "application/json"}},
            .body = ToJson(options)},
           deadline);
  if (response.ok() && response->Succeeded()) return absl::OkStatus();
  return WithContext(ReadReply(response, "Status").status(), "cannot delete the RayCluster");
}

}  // namespace autoscaler::kuberay

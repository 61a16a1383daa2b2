#include "daemon/status_request.h"

#include "daemon/web/web_server.h"
#include "model/status_macros.h"
#include "status/status_json.h"
#include "support/json.h"

namespace autoscaler::daemon {
namespace {

constexpr char kStatusRequest[] = R"({"status": true})";
constexpr absl::Duration kStatusTimeout = absl::Seconds(5);

}  // namespace

absl::StatusOr<status::Status> AskDaemonForStatus(const ClusterPaths& paths) {
  ASSIGN_OR_RETURN(const WebServer::Reply reply,
                   WebServer::AskPrivate(paths.dir(), kStatusRequest, kStatusTimeout));
  const Value value = ParseJson(reply.body).value_or(Value());
  if (!value.Has("updated_at")) return absl::UnavailableError("the daemon gave no status");
  return status::StatusFromValue(value);
}

bool IsStatusRequest(const std::string& body) { return body == kStatusRequest; }

}  // namespace autoscaler::daemon

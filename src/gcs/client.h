#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "autoscaler/snapshot.h"
#include "gcs/report.h"
#include "model/drain.h"
#include "model/node_groups.h"

namespace autoscaler::gcs {

class Connection;

// The calls that we make to Ray's GCS. Thread-safe. Reconnects by itself, also to a GCS that came
// back with a new cluster id. Every error names the address and the likely cause: Unavailable and
// DeadlineExceeded are worth a retry, FailedPrecondition needs a fix by the user.
class Client {
 public:
  // Takes token and TLS settings from Ray's environment variables. Does not connect yet.
  static absl::StatusOr<std::unique_ptr<Client>> Create(std::string address);
  ~Client();

  const std::string& address() const { return address_; }
  Connection& connection() { return *connection_; }
  // The token that a raylet needs to join, or "" if the GCS takes calls without one. An error means
  // that this is not known.
  absl::StatusOr<std::string> TokenInUse(absl::Time deadline);

  // Unavailable from a standby head, which knows of no worker. `reply_bytes`, if given, receives
  // the size of the reply.
  absl::StatusOr<Snapshot> GetSnapshot(absl::Time deadline, size_t* reply_bytes = nullptr);
  absl::StatusOr<DrainReply> Drain(const DrainRequest& drain, absl::Time deadline);
  // `request_resources`: replaces the earlier request. An empty list clears it.
  absl::Status RequestResources(const std::vector<Request>& floor, absl::Time deadline);

  absl::StatusOr<ReportStamp> GetReportStamp(absl::Time deadline);
  // The GCS ignores a report whose `version` is below that of the report it holds.
  absl::Status SendReport(const Report& report, int64_t version, absl::Time deadline);
  // Also OK from a Ray that is too old to take it.
  absl::Status SendClusterConfig(const NodeGroups& config, absl::Time deadline);

  // Ray's key-value store. Most keys have no namespace.
  absl::StatusOr<std::optional<std::string>> Get(absl::string_view key, absl::Time deadline,
                                                 absl::string_view key_namespace = "");
  absl::Status Put(absl::string_view key, absl::string_view value, absl::Time deadline,
                   absl::string_view key_namespace = "");

 private:
  Client(std::string address, std::unique_ptr<Connection> connection);

  absl::Status CheckIsLeader(absl::Time deadline);
  absl::Status StandbyError() const;

  std::string address_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace autoscaler::gcs

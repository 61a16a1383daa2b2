#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/cost/bookkeeper.h"
#include "daemon/daemon.h"
#include "daemon/web/metrics.h"
#include "daemon/web/web_server.h"

namespace autoscaler::daemon {

// Offers the latest status to everyone outside the loop: as a file, as metrics, on the health
// routes and as the page. Safe to use from several threads once it listens.
class Publisher {
 public:
  Publisher(std::filesystem::path status_file, Bookkeeper& bookkeeper)
      : status_file_(std::move(status_file)), bookkeeper_(bookkeeper) {}

  // Fails only on a malformed address; one that cannot be bound is a warning. With `on_cluster`,
  // metrics are by default open to the cluster's network, as Ray's are.
  absl::Status Listen(const Options& options, bool on_cluster);

  // Passes both to the bookkeeper first, which completes the status.
  void Publish(status::Status status, std::optional<ledger::Reading> reading);
  // Writes the latest status, if there is one, to the file.
  void WriteFile() const;
  // Null until the first Publish.
  std::shared_ptr<const status::Status> Latest() const;

  Metrics& metrics() { return metrics_; }
  // Where Prometheus finds the metrics, given the head's address. Empty if they are not served.
  std::string MetricsAddress(absl::string_view gcs_address) const;

 private:
  // A route that renders the latest status.
  std::function<WebServer::Reply()> Route(
      std::function<WebServer::Reply(const status::Status&)> render) const;
  WebServer::Reply Page(const status::Status& status) const;

  const std::filesystem::path status_file_;
  Bookkeeper& bookkeeper_;
  Metrics metrics_;
  mutable std::mutex mutex_;
  std::shared_ptr<const status::Status> latest_;
  std::unique_ptr<WebServer> metrics_server_;
  std::unique_ptr<WebServer> page_server_;
};

}  // namespace autoscaler::daemon

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "daemon/web/web_server.h"
#include "support/cluster_paths.h"
#include "support/process_lock.h"

namespace autoscaler::daemon {

// The lock and the socket by which commands find the daemon in the state folder.
class Presence {
 public:
  using Answer = std::function<WebServer::Reply(const std::string& body)>;

  Presence(ClusterPaths paths, ProcessLock& lock, Answer answer);

  // Makes again whatever has been deleted.
  void Keep();

 private:
  void Listen();

  const ClusterPaths paths_;
  ProcessLock& lock_;
  const Answer answer_;
  bool has_warned_ = false;
  // The last one has the socket. Earlier ones stay, since an answer of theirs may await the loop.
  std::vector<std::unique_ptr<WebServer>> servers_;
};

}  // namespace autoscaler::daemon

#include "daemon/presence.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <utility>

namespace autoscaler::daemon {

Presence::Presence(ClusterPaths paths, ProcessLock& lock, Answer answer)
    : paths_(std::move(paths)), lock_(lock), answer_(std::move(answer)) {
  Listen();
}

void Presence::Keep() {
  if (lock_.Renew()) {
    spdlog::warn("The state folder {} was deleted; writing it again", paths_.dir().string());
  }
  if (access(paths_.Socket().c_str(), F_OK) != 0) Listen();
}

void Presence::Listen() {
  auto server = WebServer::StartPrivate(paths_.dir(), answer_);
  if (server.ok()) {
    servers_.push_back(*std::move(server));
  } else if (!std::exchange(has_warned_, true)) {
    spdlog::warn("Commands cannot ask this daemon: {}", std::string(server.status().message()));
  }
}

}  // namespace autoscaler::daemon

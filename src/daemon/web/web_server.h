#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "daemon/web/connection_loop.h"
#include "daemon/web/http_message.h"
#include "daemon/web/listen_address.h"

namespace httplib {
class Server;
}

namespace autoscaler::daemon {

// Answers GET requests for a few fixed paths, on a thread of its own that no client can hold up.
class WebServer {
 public:
  using Reply = HttpReply;
  using Routes = std::map<std::string, std::function<Reply()>>;

  // If the port is taken, as by another cluster's daemon, listens on a free port instead.
  static absl::StatusOr<std::unique_ptr<WebServer>> Start(ListenAddress address, Routes routes,
                                                          bool checks_host);
  // Answers each POST request on a Unix socket in `folder`, which only its owner can enter.
  static absl::StatusOr<std::unique_ptr<WebServer>> StartPrivate(
      const std::filesystem::path& folder, std::function<Reply(const std::string& body)> answer);
  // The client of StartPrivate. Unavailable if nothing listens in `folder`, and DeadlineExceeded if
  // the server stays silent for `timeout`.
  static absl::StatusOr<Reply> AskPrivate(const std::filesystem::path& folder,
                                          const std::string& body, absl::Duration timeout);

  ~WebServer();

  const ListenAddress& address() const { return address_; }

 private:
  WebServer(std::unique_ptr<ConnectionLoop> loop, ListenAddress address);
  explicit WebServer(std::unique_ptr<httplib::Server> server);

  const std::unique_ptr<ConnectionLoop> loop_;
  const ListenAddress address_;
  // Only for StartPrivate, whose clients are trusted with a thread each.
  const std::unique_ptr<httplib::Server> server_;
  std::atomic<bool> has_ended_ = false;
  std::jthread listener_;
};

}  // namespace autoscaler::daemon
